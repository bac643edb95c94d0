"""The `tagged` format: `text` in which, as the user says, every token ends in `/TAG`."""

from mbtag.corpus.formats.text import Text
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart


def reader(_: FileStart, request: Request) -> Text:
    return Text(request, tagged=True)
