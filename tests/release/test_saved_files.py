"""What a release wrote still opens, plays and resumes, and is still written in the same way."""

import csv
import json
from pathlib import Path

import pytest

from ludogen.cluster import api
from release.pins import assert_kept, pinned
from release.saved_files import EXPORTS, FOLDER, USES, copy_of

PINNED = pinned("saved")


@pytest.mark.parametrize(("release", "use"), [(r, use) for r in PINNED for use in PINNED[r]])
def test_saved_files_serve_as_they_did(release, use):
    with copy_of(release):
        assert_kept(PINNED[release][use], USES[use]())


@pytest.mark.parametrize("file", EXPORTS)
@pytest.mark.parametrize("release", PINNED)
def test_an_export_holds_all_that_it_held(release, file):
    (folder, what), new = EXPORTS[file], Path(f"new-{file}")
    with copy_of(release):
        api.export(folder, **{what: new})
        assert_kept(content_of(Path(file)), content_of(new))


def content_of(file):
    if file.suffix == ".brain":
        return file.read_bytes().hex()
    lines = file.read_text().splitlines()
    if file.suffix == ".csv":
        # By place, so that columns may be added only at the end.
        return [
            {str(n): number_or(cell) for n, cell in enumerate(row)} for row in csv.reader(lines)
        ]
    if file.suffix == ".jsonl":
        return list(map(json.loads, lines))
    return json.loads(file.read_text()) if file.suffix == ".json" else lines


def number_or(text):
    try:
        return float(text) if "." in text else text
    except ValueError:
        return text


def test_every_release_and_every_use_has_its_pins():
    assert {folder.name for folder in FOLDER.iterdir()} == PINNED.keys()
    assert {use for uses in PINNED.values() for use in uses} == USES.keys()
