"""The table of formats. A new one is a module here with a `protocol.Format`, and a row below."""

from mbtag.corpus.formats import columns, conllu, jsonl, letters, raw, table, text, vertical, xml

# Where two formats recognise a file, the earlier one reads it.
FORMATS = {
    format.name: format
    for format in (
        conllu.FORMAT,
        xml.FORMAT,
        jsonl.FORMAT,
        table.FORMAT,
        columns.FORMAT,
        vertical.FORMAT,
        text.FORMAT,
        text.TAGGED_FORMAT,
        raw.FORMAT,
        letters.FORMAT,
    )
}
WRITABLE_FORMATS = [name for name, format in FORMATS.items() if format.write]
