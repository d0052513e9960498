"""Turning bytes into text, as editors save it: UTF-8, UTF-16 or Latin-1, with any line ending."""

import logging
from typing import Any

# The library logs a warning for an empty file, which is no fault here.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(content: bytes) -> str:
    """Return the text of a file's content, with every line ending turned into a newline."""
    return _decoded(content).unicode_markup.replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(content: bytes) -> str:
    """Return the name of the encoding in which `decode` reads `content`."""
    return str(_decoded(content).original_encoding or "utf-8")


def _decoded(content: bytes) -> Any:
    from bs4 import UnicodeDammit  # slow to import, and many commands read no text

    return UnicodeDammit(content, user_encodings=["utf-8", "latin-1"])
