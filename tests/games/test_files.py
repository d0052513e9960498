import codecs
import errno
import os
from pathlib import Path

import pytest

from ludogen.cluster.settings.toml import read_config
from ludogen.games.authoring.source import read_source
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import read_bytes, read_text, write_atomically
from ludogen.games.core.text import decode, encoding_of

TEXT = "EinStein würfelt\nnicht!\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "latin-1"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_text_reads_alike_however_it_was_saved(tmp_path, mark, encoding, line_end):
    path = tmp_path / "text"
    path.write_bytes(mark + TEXT.replace("\n", line_end).encode(encoding))
    assert read_text(path, 1000) == TEXT


def test_text_that_was_cut_within_a_character_is_refused_by_its_reader(tmp_path):
    (tmp_path / "cut.toml").write_bytes("seed = 12".encode("utf-16")[:-1])
    with pytest.raises(InputError, match=r"cut\.toml is not valid TOML"):
        read_config(tmp_path / "cut.toml")


def test_python_source_reads_as_python_reads_it(tmp_path):
    path, line = tmp_path / "game.py", 'name = "würfelt"\n'
    path.write_bytes(line.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_source(path) == line
    path.write_bytes(f"# coding: latin-1\n{line}".encode("latin-1"))
    assert read_source(path).endswith(line)
    for encoding in ("latin-1", "utf-16"):
        path.write_bytes(line.encode(encoding))
        with pytest.raises(InputError, match=r"game\.py: .* Save it as UTF-8"):
            read_source(path)


def test_a_file_may_reach_the_limit_but_not_pass_it(tmp_path):
    path = tmp_path / "data"
    path.write_bytes(b"12345")
    assert read_bytes(path, 5) == b"12345"
    with pytest.raises(InputError, match="data is over the limit"):
        read_bytes(path, 4)


def test_the_limit_holds_for_a_pipe_whose_size_is_unknown():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb"), os.fdopen(writing, "wb", buffering=0) as pipe:
        pipe.write(b"12345")
        with pytest.raises(InputError, match="over the limit"):
            read_bytes(Path(f"/dev/fd/{reading}"), 4)


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), (".", "Is a directory")])
def test_an_unreadable_file_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read_bytes(tmp_path / name, 100)
    assert str(tmp_path / name) in str(raised.value)


def test_a_write_replaces_the_file_and_leaves_no_draft(tmp_path):
    for content in (b"the old content", b"new"):
        write_atomically(tmp_path / "file", content)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"new"}


def test_a_write_reaches_the_disk_before_its_name_does(tmp_path, monkeypatch):
    path, synced, fsync = tmp_path / "file", [], os.fsync

    def note(descriptor):
        fsync(descriptor)
        synced.append((os.fstat(descriptor).st_ino, path.read_bytes()))

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", note)
    write_atomically(path, b"new")
    assert synced == [(path.stat().st_ino, b"old"), (tmp_path.stat().st_ino, b"new")]


def test_a_write_that_fails_midway_keeps_the_old_content(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "file").write_bytes(b"old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "file", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


def test_an_empty_text_is_read_without_a_warning(caplog):
    assert (decode(b""), decode(codecs.BOM_UTF8), encoding_of(b"")) == ("", "", "utf-8")
    assert not caplog.records
