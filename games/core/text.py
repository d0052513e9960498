"""Turning bytes into text, as editors save it: UTF-8, UTF-16 or Latin-1, with any line ending."""

import codecs
import io
from collections.abc import Iterator
from typing import Any

# UnicodeDammit warns of a text without characters, and misses a UTF-16 mark that stands alone.
_EMPTY = {
    b"": "utf-8",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
}


def decode(content: bytes) -> str:
    text = "" if content in _EMPTY else _decoded(content).unicode_markup
    return io.StringIO(text, newline=None).read()


def encoding_of(content: bytes) -> str:
    return _EMPTY.get(content) or str(_decoded(content).original_encoding)


def read_lines(file: io.BufferedReader, longest: int) -> Iterator[str]:
    """`decode` for a file of any size. A line past `longest` characters comes in parts."""
    # Line ends are single bytes, which Latin-1 passes through as they are, except in UTF-16.
    carrier = "utf-16" if encoding_of(file.peek(4)[:4]).startswith("utf-16") else "latin-1"
    text = io.TextIOWrapper(file, carrier, errors="replace")
    return (decode(line.encode(carrier)) for line in iter(lambda: text.readline(longest), ""))


def _decoded(content: bytes) -> Any:
    from bs4 import UnicodeDammit  # slow to import, and many commands read no text

    return UnicodeDammit(content, user_encodings=["utf-8", "latin-1"])
