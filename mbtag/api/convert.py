"""Write a corpus in another format."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from mbtag.api.arguments import Columns, as_list, column_names, explaining_options
from mbtag.base.errors import UsageError
from mbtag.base.files import PathLike
from mbtag.base.progress import progress
from mbtag.corpus.conversion import convert_files
from mbtag.corpus.formats import WRITABLE_FORMATS
from mbtag.corpus.output.sinks import open_output, write_pieces
from mbtag.corpus.request import Request

if TYPE_CHECKING:
    from mbtag.api.tagger import Tagger

__all__ = ["WRITABLE_FORMATS", "convert"]


@explaining_options
def convert(
    files: PathLike | Iterable[PathLike],
    to: str,
    output: PathLike | None = None,
    *,
    column: Columns = None,
    into: Columns = None,
    model: "Tagger | PathLike | None" = None,
    **reading: Any,
) -> str | None:
    """Write one or several files in the format `to`. The options are those of `mbtag convert`.

    The text is written to `output`, whole or not at all. With no `output`, it is returned.
    `column` names the columns to keep beside the word, and `into` their fields in CoNLL-U.
    `model` gives the tokeniser for raw text.
    """
    paths = as_list(files)
    if not paths:
        raise UsageError("expected files to convert, found none")
    inputs = [os.fspath(path) for path in paths]
    request = Request.of(**reading)
    if isinstance(model, str | os.PathLike):
        from mbtag.models import load_model

        inputs.insert(0, os.fspath(model))
        request = request._replace(tokeniser=load_model(model).load_tokeniser)
    elif model is not None:
        request = request._replace(tokeniser=model.model.load_tokeniser)
    columns = None if column is None else _names(column)
    pieces = convert_files(paths, request, to, columns, _names(into))
    if output is None:
        return b"".join(map(bytes, pieces)).decode()
    with open_output(os.fspath(output), inputs) as file:
        write_pieces(file, pieces if output == "-" else progress(pieces, "converting"))
    return None


def _names(columns: Columns) -> list[str]:
    return [] if columns == "none" else column_names(columns)
