"""A file or a pipe as blocks of UTF-8, whatever its compression and encoding."""

import codecs
import os
import re
import stat
from contextlib import closing
from typing import Any

from mbtag.base.errors import DataError, UsageError
from mbtag.base.files import PathLike, name_of
from mbtag.corpus.pipes import is_readable, widen_pipe

BLOCK_SIZE = 1 << 20

_OPEN_LINE = re.compile(rb"[^\r\n]*+\r++")
_COMPRESSED = (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", *(b"BZh%d1AY" % n for n in range(10)))
_DECLARED_ENCODING = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_XML_IN_UTF16 = (b"\xff\xfe<\0", b"\xfe\xff\0<")


class Source:
    """An open input. `-` is standard input."""

    stdin_was_empty = False  # and nothing else was read after it

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.name = name_of(path)
        self._encoding = encoding
        self._decoder = _decoder(encoding)
        self._n_lines, self._is_at_start = 0, True
        self._file: Any = open(0 if path == "-" else path, "rb", closefd=path != "-")  # noqa: SIM115
        self._stream: Any = self._file
        self._may_wait = not stat.S_ISREG(os.fstat(self._file.fileno()).st_mode)
        if self._may_wait:
            widen_pipe(self._file.fileno(), BLOCK_SIZE)
        start = self._file.peek(8)
        self._ended = not start
        Source.stdin_was_empty = path == "-" and not start
        # xopen would tell by itself, but takes 9 ms to import.
        if start.startswith(_COMPRESSED):
            from xopen import xopen

            self._stream, self._may_wait = xopen(self._file, "rb", threads=0), False

    @property
    def encoding(self) -> str:
        return self._encoding or "utf-8"

    def close(self) -> None:
        self._stream.close()
        self._file.close()

    def has_more(self, patience: float = 0) -> bool:
        """Whether `read` would return within `patience` seconds."""
        return not self._may_wait or is_readable(self._file.fileno(), patience)

    def read(self, size: int = BLOCK_SIZE) -> bytes:
        """About `size` bytes, or as many as have arrived. Nothing means the end."""
        while not self._ended:
            block = self._read(size)
            self._ended = not block
            if self._is_at_start and not self._encoding:
                self._encoding = _xml_encoding(block, self.name)
                self._decoder = _decoder(self._encoding)
            self._is_at_start = False
            if self._decoder:
                block = self._recode(block)
            if block:
                return block
        return b""

    def read_all(self) -> bytes:
        return b"".join(iter(lambda: self.read(64 * BLOCK_SIZE), b""))

    def _read(self, size: int) -> bytes:
        if self._stream is self._file:
            return self._file.read1(size) if self._may_wait else self._file.read(size)
        try:
            return self._stream.read(size)
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has exceptions of its own
            message = f"the compressed data is damaged or cut off ({error}); copy it again"
            raise DataError(message, self.name) from None

    def _recode(self, block: bytes) -> bytes:
        try:
            recoded = self._decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            before = block[: getattr(error, "start", 0)].count(b"\n")
            message = f"the text is not in {self._encoding}; name the right one with --encoding"
            raise DataError(message, self.name, self._n_lines + before + 1) from None
        self._n_lines += recoded.count(b"\n")
        return recoded


class LineSource(Source):
    """Lines that end in a bare carriage return, as old Macs save them, get LF in its place."""

    _bare_returns: bool | None = None  # not known until a line has ended

    def read(self, size: int = BLOCK_SIZE) -> bytes:
        block = super().read(size)
        # Only the next byte tells what kind of line end a first carriage return is.
        while self._bare_returns is None and len(block) < 1 << 16 and _OPEN_LINE.fullmatch(block):
            if not (more := super().read(size)):
                break
            block += more
        if self._bare_returns is None and (lines := block[: 1 << 16].rstrip(b"\r\n")):
            if b"\n" in lines or b"\r" in lines:
                self._bare_returns = b"\n" not in lines
            elif b"\n" in block:
                self._bare_returns = False
        return block.replace(b"\r", b"\n") if self._bare_returns else block


def _xml_encoding(start: bytes, source: str) -> str | None:
    """The encoding that an XML document states of itself."""
    if start.startswith(_XML_IN_UTF16):
        return "utf-16"
    name = match[1].decode() if (match := _DECLARED_ENCODING.match(start)) else "utf-8"
    try:
        # Programs that write XML to a string often declare UTF-16, and then save it as UTF-8.
        return name if "<".encode(name) == b"<" else None
    except (LookupError, UnicodeError):
        message = f"the declared encoding {name} is unknown; name the right one with --encoding"
        raise DataError(message, source, 1) from None


def _decoder(encoding: str | None) -> Any:
    if encoding is None:
        return None
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, too
    except (LookupError, UnicodeError):
        raise UsageError(f"unknown encoding {encoding!r}; try latin-1, cp1252 or utf-16") from None
    codec = codecs.lookup(encoding)
    return None if codec.name == "utf-8" else codec.incrementaldecoder()


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """A whole file that is not a corpus, such as a word list, with LF and no byte-order mark."""
    with closing(Source(path, encoding)) as source:
        data = source.read_all().replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return decode(data, source.name).removeprefix("\ufeff")


def decode(data: bytes, source: str, first_line: int = 1) -> str:
    """`data` as text, or an error that names the first line that is not UTF-8."""
    at = data.find(b"\0")  # valid in UTF-8, but the mark of UTF-16 or of a binary file
    if at < 0:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            at = error.start
    if data.startswith(b"\x89MBTAG"):
        raise DataError("expected text, found an mbtag model; check the order of the files", source)
    message = f"expected UTF-8 text, found the byte 0x{data[at]:02x}; {_advice(data, at)}"
    raise DataError(message, source, first_line + data.count(b"\n", 0, at))


def _advice(data: bytes, at: int) -> str:
    """What to do about the byte at `at`, by how the data begins."""
    if data.startswith(b"PK\3\4"):
        return "this is a zip, Excel or Word file, so unpack it, or save it as CSV or plain text"
    if data.startswith((b"%PDF-", b"PAR1", b"\xd0\xcf\x11\xe0")):
        return "this is a PDF, Parquet or Office file, so save it as CSV, JSON Lines or plain text"
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif data[at]:
        encoding = "latin-1"
    else:
        # In UTF-16 every blank and line end has a zero beside it, always on the same side.
        start = data[:4096]
        even, odd = start[::2].count(0), start[1::2].count(0)
        if abs(even - odd) < max(start.count(b" ") + start.count(b"\n"), 2):
            return "remove such bytes, as `tr -d '\\000' < old > new` does"
        encoding = "utf-16-le" if odd > even else "utf-16-be"
    return f"name the file's encoding, as in --encoding {encoding}"
