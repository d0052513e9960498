"""Turning bytes into text, as editors save it: UTF-8, UTF-16 or Latin-1, with any line ending."""

import io
import logging
from collections.abc import Iterator
from typing import Any

# It takes empty text for a failure, and Latin-1 leaves it no other to warn of.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(content: bytes) -> str:
    return io.StringIO(_decoded(content).unicode_markup, newline=None).read()


def encoding_of(content: bytes) -> str:
    return str(_decoded(content).original_encoding or "utf-8")


def read_lines(file: io.BufferedReader, longest: int) -> Iterator[str]:
    """`decode` for a file of any size. A line past `longest` characters comes in parts."""
    # Line ends are single bytes, which Latin-1 passes through as they are, except in UTF-16.
    carrier = "utf-16" if encoding_of(file.peek(4)[:4]).startswith("utf-16") else "latin-1"
    text = io.TextIOWrapper(file, carrier, errors="replace")
    lines = iter(lambda: text.readline(longest), "")
    return (line if line.isascii() else decode(line.encode(carrier)) for line in lines)


def _decoded(content: bytes) -> Any:
    from bs4 import UnicodeDammit  # slow to import, and many commands read no text

    return UnicodeDammit(content, user_encodings=["utf-8", "latin-1"])
