"""What is written is read back, by the readers that tests/corpus and tests/tables leave out."""

import csv
import io
import json
import unicodedata

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from mbtag.api.convert import convert
from mbtag.base.errors import DataError
from mbtag.base.symbols import Column
from mbtag.compat.mbt.flags import read_settings, settings_text
from mbtag.compat.mbt.reader import GOLD, MbtReader
from mbtag.corpus import chunks
from mbtag.corpus.lists import edges
from mbtag.corpus.lists.counts import read_counts
from mbtag.corpus.lists.word_lists import read_brown_clusters, read_lexicon
from mbtag.corpus.reading import read_corpus, rewrite
from mbtag.corpus.request import Field, Request
from mbtag.corpus.sources import Source
from mbtag.tables.spreadsheets import Dialect, Sheet

# Shrinking a failure here takes minutes.
briefly = settings(max_examples=25, phases=[Phase.generate])

words = st.text("ab1.#_é字😀", min_size=1, max_size=9)
tags = st.sampled_from(["N", "V", "B-NP", "$."])
corpora = st.lists(st.lists(st.tuples(words, tags), min_size=1, max_size=4), min_size=1, max_size=9)
# A byte-order mark, a line end, and whether the last line has one.
styles = st.tuples(
    st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans()
)
# The size of a read, and the number of threads.
paces = st.tuples(st.integers(1, 200), st.integers(1, 3))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("round_trips") / "input"

    def save(text, style=("", "\n", True)):
        mark, line_end, is_ended = style
        path.write_bytes((mark + text[: None if is_ended else -1].replace("\n", line_end)).encode())
        return path

    return save


def at_pace(pace, function):
    """`function()`, while files come in small pieces and are cut into small chunks."""
    read_size, n_threads = pace
    read = Source.read
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_SIZE", 400)
        patch.setattr("mbtag.corpus.reading.CHUNK_SIZE", 400)
        patch.setattr(edges, "CHUNK_SIZE", 1 + read_size // 20)
        patch.setattr(Source, "read", lambda self, size=400: read(self, min(size, read_size)))
        patch.setenv("MBTAG_THREADS", str(n_threads))
        return function()


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("other", ["conllu", "columns", "vertical", "text", "csv", "jsonl"])
@briefly
@given(corpora, styles, paces)
def test_a_corpus_converts_there_and_back(saved, other, corpus, style, pace):
    def converted(text, format, to, **options):
        return convert(saved(text, style), to, format=format, **options)

    content = "".join(lines(sentence) + "\n" for sentence in corpus)
    into = ["upos"] * (other == "conllu")
    column = None if other in ("csv", "jsonl") else ["2"]
    there = at_pace(pace, lambda: converted(content, "columns", other, into=into))
    back = at_pace(pace, lambda: converted(there, other, "columns", column=into or column))
    assert back == content


awkward = st.text('a1,;"# é😀\\', min_size=1, max_size=4).filter(lambda w: w == w.strip())
tables = st.lists(st.lists(awkward, min_size=1, max_size=4), min_size=1, max_size=30)


def with_copies(path, pace):
    """The file with each word as its own tag, and the lengths of its sentences."""

    def copy(sentences):
        return [(Field.named("copy"), sentences.words)]

    def run():
        output = b"".join(map(bytes, rewrite(copy, [path], Request(batch_size=pace[0]))))
        offsets = read_corpus([path], Request()).sentences.offsets
        return output.decode("utf-8-sig"), np.diff(offsets).tolist()

    return at_pace(pace, run)


@briefly
@given(tables, st.sampled_from(",;"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), paces)
def test_a_table_agrees_with_the_csv_library(saved, sentences, separator, quoting, pace):
    rows = [[f"s{i}", f"{word}\n\n.", word] for i, words in enumerate(sentences) for word in words]
    written = io.StringIO()
    writer = csv.writer(written, delimiter=separator, quoting=quoting)
    writer.writerows([["sentence", "note", "word"], *rows])
    output, lengths = with_copies(saved(written.getvalue()), pace)
    assert lengths == list(map(len, sentences))
    header, *found = csv.reader(io.StringIO(output, newline=""), delimiter=separator)
    assert (header[-1], found) == ("copy", [[*row, row[-1]] for row in rows])


@briefly
@given(tables, st.booleans(), styles, paces)
def test_json_lines_agree_with_the_json_library(saved, sentences, is_ascii, style, pace):
    records = [{"x": [{"tokens": words[0]}], "tokens": words, "y": None} for words in sentences]
    text = "".join(json.dumps(record, ensure_ascii=is_ascii) + "\n" for record in records)
    output, _ = with_copies(saved(text, style), pace)
    expected = [record | {"copy": record["tokens"]} for record in records]
    assert list(map(json.loads, output.splitlines())) == expected


@pytest.mark.parametrize(
    "token", ['<w pos="{1}">{0}</w>', '<token form="{0}" part-of-speech="{1}"/>']
)
@briefly
@given(corpora, styles, paces)
def test_tokenised_xml(saved, token, corpus, style, pace):
    sentences = ("".join(token.format(*row) + "\n" for row in sentence) for sentence in corpus)
    path = saved("<text>\n" + "".join(f"<s>{s}</s>\n" for s in sentences) + "</text>\n", style)
    found = at_pace(pace, lambda: convert(path, "columns"))
    assert found == "".join(lines(sentence) + "\n" for sentence in corpus)


@briefly
@given(st.lists(st.text("abé字", min_size=1, max_size=9), min_size=1, max_size=99), styles, paces)
def test_letters(saved, listed, style, pace):
    path = saved(lines([word] for word in listed), style)
    sentences = at_pace(pace, lambda: read_corpus([path], Request("letters"))).sentences
    assert sentences.split(sentences.words.tolist()) == list(map(list, listed))


@pytest.mark.parametrize("marker", ["<utt>", "EL"])
@briefly
@given(corpora, st.booleans(), styles, paces)
def test_mbt_input(saved, marker, corpus, is_tagged, style, pace):
    ending = f"{marker}\n".replace("EL", "")
    rows = corpus if is_tagged else [[[word for word, _ in sentence]] for sentence in corpus]
    path = saved("".join(lines(sentence, " ") + ending for sentence in rows), style)

    def tokens(batch):
        found = batch.sentences.words.tolist()
        if is_tagged:
            found = list(zip(found, batch.sentences.columns[GOLD].tolist(), strict=True))
        return batch.sentences.split(found)

    layout = MbtReader(marker, False, 1 + is_tagged)
    batches = at_pace(pace, lambda: list(layout.map(tokens, path, None)))
    expected = corpus if is_tagged else [sentence[0] for sentence in rows]
    assert [sentence for batch in batches for sentence in batch] == expected


@briefly
@given(st.dictionaries(st.sampled_from("epPOB"), words), st.booleans(), styles)
def test_mbt_settings(saved, flags, enriched, style):
    assert read_settings(str(saved(settings_text(flags, enriched), style))) == flags


@briefly
@given(st.lists(st.tuples(words, words, st.integers(0, 999)), min_size=1), styles, paces)
def test_edges(saved, rows, style, pace):
    text = lines((a, b, f"{weight / 4:g}") for a, b, weight in rows)
    found = at_pace(pace, lambda: edges.read_edges(saved(text, style)))
    assert b"".join(map(bytes, edges.edge_lines(found))).decode() == text


@briefly
@given(
    st.dictionaries(words, st.sets(tags, min_size=1), min_size=1), st.sampled_from("\t ,;"), styles
)
def test_a_lexicon(saved, lexicon, separator, style):
    text = unicodedata.normalize("NFD", lines(([w, *lexicon[w]] for w in lexicon), separator))
    assert read_lexicon(saved(text, style), set().union(*lexicon.values())).tag_sets() == lexicon


@briefly
@given(st.dictionaries(words, st.integers(1, 10**15), min_size=1), st.sampled_from("\t "), styles)
def test_counts_and_clusters(saved, counts, separator, style):
    found, frequencies = read_counts(saved(lines(counts.items(), separator), style))
    assert dict(zip(found.tolist(), frequencies.tolist(), strict=True)) == counts
    paths = {word: f"{count:b}" for word, count in counts.items()}
    text = lines(((paths[word], word, counts[word]) for word in counts), separator)
    assert read_brown_clusters(saved(text, style)) == paths


cells = st.text('a1,;"\né', min_size=1, max_size=4).filter(lambda cell: cell == cell.strip())


@briefly
@given(st.lists(st.tuples(cells, cells, cells), min_size=1), st.sampled_from(",;"))
def test_a_sheet_takes_a_column_and_keeps_its_own(saved, rows, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("x", "y"), *(row[:2] for row in rows)])
    sheet = Sheet.read(saved(written.getvalue()), Dialect(separator, header=True))
    assert np.transpose([c.tolist() for c in sheet.table.columns]).tolist() == [
        list(row[:2]) for row in rows
    ]
    longer = sheet.with_columns({"z": Column.of(row[2] for row in rows)}).tobytes().decode()
    found = csv.reader(io.StringIO(longer, newline=""), delimiter=separator)
    assert list(map(tuple, found)) == [("x", "y", "z"), *rows]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_brown_clusters, "01\towl\t3\n10\t\t12\n", ":2: expected a Brown"),
        (read_lexicon, "owl,N\ncat,N\n,N,V\n", ":3: .* found no word"),
        (lambda path: read_corpus([path], Request()), "The,DET\nowl,NOUN\n", "looks like CSV"),
        (lambda path: read_corpus([path], Request()), "The;DET\n;\nowl;NOUN\n", "looks like CSV"),
    ],
)
def test_what_would_be_misread_is_refused(saved, read, text, message):
    with pytest.raises(DataError, match=message):
        read(saved(text))
