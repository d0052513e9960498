"""Pinned values: reading them, writing them, and comparing with them."""

import contextlib
import dataclasses
import json
import math
import os
import tempfile
from pathlib import Path
from unittest import mock

HERE = Path(__file__).absolute().parent


def pinned(name):
    return json.loads((HERE / "pinned" / f"{name}.json").read_text())


def pin(name, sections):
    """Write a file of pins, with a line for each entry of each section."""
    blocks = []
    for title, entries in plain(sections).items():
        lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(entries[key])}" for key in entries)
        blocks.append(f" {json.dumps(title)}: {{\n{lines}\n }}")
    (HERE / "pinned" / f"{name}.json").write_text("{\n" + ",\n".join(blocks) + "\n}\n")


def plain(value):
    return json.loads(json.dumps(value, default=dataclasses.asdict))


def differences(old, new, where=""):
    """A line for each part of `old` that `new` lacks or changes. Objects may gain keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        lines = [f"{where}/{key} is gone" for key in old if key not in new]
        parts = [(key, old[key], new[key]) for key in old if key in new]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        lines, parts = [], zip(range(len(old)), old, new, strict=True)
    else:
        # Ratings and intervals use logarithms, whose last bit depends on the C library.
        is_near = type(old) is type(new) is float and math.isclose(old, new, abs_tol=1e-12)
        return [] if old == new or is_near else [f"{where} was {old!r}, and is {new!r}"]
    return lines + [line for key, a, b in parts for line in differences(a, b, f"{where}/{key}")]


def assert_kept(old, new):
    lines = differences(old, plain(new))
    assert not lines, "\n".join(lines)


@contextlib.contextmanager
def empty_folder():
    """A working folder, in which `data` is the person's. Relative paths keep results portable."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, LUDOGEN_DATA_DIR=str(Path(folder, "data"))),
    ):
        yield
