"""The model file: magic, format version, msgpack header, raw little-endian arrays, checksum.

What is stored is a tree of dataclasses and named tuples. Their annotations are the schema: loading
checks every value against its annotation, then calls each record's `check` method, if it has one.
A field may be a number, `str`, `bool`, `Literal`, array, record, `tuple[X, ...]`, `dict[str, X]`,
`X | None`, or a protocol, which stands for any record that has a `kind`. A field that is added
later needs a default, so that older files still open.
"""

import dataclasses
import math
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import msgpack
import numpy as np

from mbtag.base.arrays import U8, array_form
from mbtag.base.errors import MbtagError, ModelError, require
from mbtag.base.files import MODEL_MAGIC, PathLike, replacing
from mbtag.base.narrowing import Narrowed
from mbtag.base.overwriting import refuse_overwriting
from mbtag.base.version import __version__

T = TypeVar("T")

MAGIC = MODEL_MAGIC
FORMAT_VERSION = 2  # 1 had no narrowed arrays and fewer fields, and is read by the same code

_PREAMBLE = struct.Struct("<8sIIQ")  # magic, format version, header size, file size
_CHECKSUM = struct.Struct("<I")  # CRC-32 of all that precedes it
_ALIGNMENT = 64
_LARGE = 1 << 20  # bytes beyond which a smaller file is worth the time to widen its arrays again


def save(record: Any, path: PathLike) -> None:
    refuse_overwriting(path, [], "model")
    with replacing(path) as file:
        file.write(to_bytes(record))


def load(schema: type[T], path: PathLike, class_of_kind: Callable[[str], type]) -> T:
    with Path(path).open("rb") as file:
        content: Any = file.read(len(MAGIC))
        if content == MAGIC and file.seekable():  # whatever else it is, it may be huge
            file.seek(0)
            content = np.fromfile(file, np.uint8).data.toreadonly()  # on large pages, so faster
        elif content == MAGIC:
            content += file.read()
    try:
        return from_bytes(schema, content, class_of_kind)
    except ModelError as error:
        raise ModelError(str(error), str(path)) from None


def to_bytes(record: Any) -> bytes:
    arrays = bytearray()
    stored = _store(record, arrays)
    if len(arrays) > _LARGE:
        arrays = bytearray()
        stored = _store(record, arrays, narrow=True)
    header = msgpack.packb({"mbtag": __version__, "model": stored})
    padding = bytes(-(_PREAMBLE.size + len(header)) % _ALIGNMENT)
    size = _PREAMBLE.size + len(header) + len(padding) + len(arrays) + _CHECKSUM.size
    content = _PREAMBLE.pack(MAGIC, FORMAT_VERSION, len(header), size) + header + padding + arrays
    return content + _CHECKSUM.pack(zlib.crc32(content))


def from_bytes(schema: type[T], content: bytes, class_of_kind: Callable[[str], type]) -> T:
    """The record in `content`. Its arrays are read-only views of `content`, unless narrowed."""
    header_end = _PREAMBLE.size + _verified_header_size(content)
    arrays = np.frombuffer(content, np.uint8)[header_end + -header_end % _ALIGNMENT :]
    try:
        header = msgpack.unpackb(content[_PREAMBLE.size : header_end])
        return _Restorer(arrays, class_of_kind).restore(schema, header["model"])
    except (MbtagError, ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise ModelError(f"the model is damaged ({error}); train it again") from None


def _verified_header_size(content: bytes) -> int:
    if not content or not MAGIC.startswith(bytes(content[: len(MAGIC)])):
        raise ModelError(
            "not an mbtag model; if this is a corpus, make a model of it with `mbtag train`, "
            "and name the model first"
        )
    if len(content) < _PREAMBLE.size:
        raise ModelError("the model is cut off; copy or train it again")
    _, version, header_size, size = _PREAMBLE.unpack_from(content)
    if version > FORMAT_VERSION:
        raise ModelError(
            f"the model has the newer format {version}, and mbtag {__version__} reads up to "
            f"{FORMAT_VERSION}; upgrade mbtag"
        )
    if len(content) < size:
        raise ModelError(
            f"the model is cut off at {len(content):,} of {size:,} bytes; copy or train it again"
        )
    checksum = _CHECKSUM.pack(zlib.crc32(memoryview(content)[: -_CHECKSUM.size]))
    if content[-_CHECKSUM.size :] != checksum:
        raise ModelError("the model was altered (its checksum is wrong); copy or train it again")
    return header_size


def _fields(schema: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(schema):
        return {field.name: field.type for field in dataclasses.fields(schema)}
    return schema.__annotations__


def _store(value: Any, arrays: bytearray, narrow: bool = False) -> Any:
    if isinstance(value, np.ndarray):
        if narrow and (narrowed := Narrowed.of(value)):
            return {"narrowed": _store(narrowed, arrays)}
        arrays += bytes(-len(arrays) % _ALIGNMENT)
        little_endian = value.astype(value.dtype.newbyteorder("<"), copy=False)
        place = {"dtype": little_endian.dtype.str, "shape": value.shape, "at": len(arrays)}
        arrays += little_endian.tobytes()
        return place
    if dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
        fields = {
            name: _store(getattr(value, name), arrays, narrow) for name in _fields(type(value))
        }
        return {"kind": value.kind, **fields} if hasattr(value, "kind") else fields
    if isinstance(value, dict):
        return {key: _store(item, arrays, narrow) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_store(item, arrays, narrow) for item in value]
    return value.item() if isinstance(value, np.generic) else value


class _Restorer:
    def __init__(self, arrays: U8, class_of_kind: Callable[[str], type]) -> None:
        self.arrays = arrays
        self.class_of_kind = class_of_kind

    def restore(self, schema: Any, stored: Any) -> Any:
        origin, arguments = get_origin(schema), get_args(schema)
        if form := array_form(schema):
            return self._array(stored, *form)
        if origin in (Union, UnionType):
            return None if stored is None else self.restore(arguments[0], stored)
        if origin is Literal:
            require(stored in arguments, f"choice {stored!r}")
            return stored
        if origin is tuple:
            require(isinstance(stored, list), "list")
            return tuple(self.restore(arguments[0], item) for item in stored)
        if schema in (int, float, str, bool):
            require(type(stored) is schema or (schema, type(stored)) == (float, int), "value")
            require(schema is not int or abs(stored) < 2**62, "number")
            return schema(stored)
        require(isinstance(stored, dict), "record")
        if origin is dict:
            return {self.restore(str, k): self.restore(arguments[1], v) for k, v in stored.items()}
        return self._record(schema, stored)

    def _record(self, schema: Any, stored: dict[str, Any]) -> Any:
        if getattr(schema, "_is_protocol", False):
            protocol, schema = schema, self.class_of_kind(stored["kind"])
            methods = (name for name in dir(protocol) if not name.startswith("_"))
            require({*dir(schema), *_fields(schema)}.issuperset(methods), "kind of model")
        fields = _fields(schema)
        require(stored.keys() <= {"kind", *fields}, "fields, perhaps from a newer mbtag")
        record = schema(**{k: self.restore(fields[k], stored[k]) for k in fields if k in stored})
        if hasattr(record, "check"):
            record.check()
        return record

    def _array(self, stored: dict[str, Any], dtype: np.dtype[Any], ndim: int) -> Any:
        if "narrowed" in stored:
            require(dtype.kind in "iu" and ndim == 1, "array type")
            return self.restore(Narrowed, stored["narrowed"]).widened(dtype)
        shape, start = self.restore(tuple[int, ...], stored["shape"]), stored["at"]
        stored_type = dtype.newbyteorder("<")
        require(stored["dtype"] == stored_type.str and len(shape) == ndim, "array type")
        require(min(*shape, start) >= 0 and start % _ALIGNMENT == 0, "array place")
        require(max(shape) <= max(len(self.arrays), 1 << 16), "array shape")
        array = np.frombuffer(self.arrays, stored_type, math.prod(shape), start).reshape(shape)
        require(dtype.kind != "f" or not np.isnan(array).any(), "number")
        return array.astype(dtype, copy=False)
