"""How stored values become bytes: msgpack, with numpy arrays. Reading it can run no code."""

import zlib
from typing import Any

import msgpack
import numpy as np

_ARRAY = 1
_TYPES = {f"<{kind}{size}" for kind in "iuf" for size in (2, 4, 8)} | {"|i1", "|u1", "|b1"}


def pack(value: Any) -> bytes:
    """Return the bytes of a value made of numbers, text, lists, dicts and arrays of numbers."""
    return msgpack.packb(value, default=_pack_array)


def unpack(content: bytes) -> Any:
    """Return the value that `pack` was given, with lists in place of tuples."""
    return msgpack.unpackb(content, ext_hook=_unpack_array, strict_map_key=False)


def pack_checked(value: Any) -> bytes:
    """Pack a value with a checksum, since SQLite does not notice damage to its values."""
    content = pack(value)
    return msgpack.packb([zlib.crc32(content), content])


def unpack_checked(content: bytes) -> Any:
    """Return the value that `pack_checked` was given, or raise `ValueError` if it is damaged."""
    checksum, packed = msgpack.unpackb(content)
    if zlib.crc32(packed) != checksum:
        raise ValueError("a value does not match its checksum")
    return unpack(packed)


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and (kind := value.dtype.newbyteorder("<").str) in _TYPES:
        fields = [kind, value.shape, value.astype(kind, copy=False).tobytes()]
        return msgpack.ExtType(_ARRAY, msgpack.packb(fields))
    raise TypeError(f"A run cannot store a value of type {type(value).__name__}")


def _unpack_array(code: int, content: bytes) -> Any:
    kind, shape, data = msgpack.unpackb(content)
    if code != _ARRAY or kind not in _TYPES:
        raise ValueError("an array is of an unknown type")
    return np.frombuffer(data, kind).reshape(shape).astype(np.dtype(kind).newbyteorder("="))
