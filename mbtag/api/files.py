"""What the commands need to name an input's format and to write their output."""

from mbtag.corpus.formats import FORMATS
from mbtag.corpus.output.sinks import open_output, write_pieces

__all__ = ["FORMATS", "open_output", "write_pieces"]
