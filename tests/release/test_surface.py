"""The public surface may grow, but may not lose or change anything."""

from typing import Required, TypedDict, Unpack

import pytest

from ludogen.cluster import api
from release.pins import empty_folder, pinned, plain
from release.surface import SECTIONS, breaks, describe

PINNED = pinned("surface")


@pytest.mark.parametrize("section", SECTIONS)
def test_nothing_public_is_lost_or_changed(section):
    lines = breaks(PINNED[section], plain(SECTIONS[section]()))
    assert not lines, "\n".join(lines)


def test_the_dashboard_takes_its_token_from_the_environment(monkeypatch):
    monkeypatch.setenv("LUDOGEN_DASHBOARD_TOKEN", "t" * 16)
    with empty_folder(), api.dashboard(port=0) as served:
        assert served.url == f"http://127.0.0.1:{served.port}/?token={served.token}"
        assert served.token == "t" * 16


class Where(TypedDict, total=False):
    workers: int


class Anywhere(Where, total=False):
    device: str


class Somewhere(Where, total=False):
    device: Required[str]


def released(game, seed=0, *, workers=None): ...
def unpacked(game, seed=0, **where: Unpack[Anywhere]): ...
def quoted(game, seed=0, **where: "Unpack[Where]"): ...
def demanding(game, seed=0, **where: Unpack[Somewhere]): ...


@pytest.mark.parametrize(
    ("later", "is_break"),
    [
        (unpacked, False),
        (quoted, False),
        (lambda game, seed=0, more=1, *, other=2, workers=None: 0, False),
        (lambda game="ewn", seed=0, *, workers=None: 0, False),
        (demanding, True),
        (lambda game, seed=0, **anything: 0, True),
        (lambda game, seed=0, *, workers=None, more: 0, True),
        (lambda game, seed=0, *, workers: 0, True),
        (lambda game, seed=0, *, workers=1: 0, True),
        (lambda game, more=1, seed=0, *, workers=None: 0, True),
        (lambda game, *, seed=0, workers=None: 0, True),
        (lambda spec, seed=0, *, workers=None: 0, True),
    ],
)
def test_only_a_change_that_could_break_a_caller_counts(later, is_break):
    assert bool(breaks(describe("call", released), describe("call", later))) == is_break
