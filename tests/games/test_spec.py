import random
from typing import Literal

import pytest
from pydantic import Field

from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.core.options import Options
from ludogen.games.core.spec import MAX_LENGTH, MAX_NESTING, format_spec, parse_spec
from ludogen.games.registry import load_game


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        ("ewn", "ewn", {}),
        (" EWN : ", "ewn", {}),
        ("crusher:size=4,rules=classic", "crusher", {"size": "4", "rules": "classic"}),
        ("Crusher: SIZE = 4 , ", "crusher", {"size": "4"}),
        ("net:path=Runs/A=b", "net", {"path": "Runs/A=b"}),
        (r"net:path=C:\Runs\a", "net", {"path": r"C:\Runs\a"}),
        ("mc:policy=[simple:keep=1,danger=3]", "mc", {"policy": "simple:keep=1,danger=3"}),
        ("a:b=[c:d=[e,f]],g=h", "a", {"b": "c:d=[e,f]", "g": "h"}),
        ("a:b=[c] [d]", "a", {"b": "[c] [d]"}),
        ("a:b=[ c ],d=", "a", {"b": " c ", "d": ""}),
    ],
)
def test_a_spec_is_parsed(text, name, options):
    assert parse_spec(text) == (name, options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("crusher:4", "'4' should be key=value"),
        ("crusher:=4", "should be key=value"),
        ("crusher:size=4,SIZE=3", "size is given twice"),
        ("mc:policy=[simple", "do not match"),
        ("mc:policy=]simple[", "do not match"),
        ("a:b=" + "[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1), "nest"),
        ("a" * (MAX_LENGTH + 1), f"at most {MAX_LENGTH}"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_spec_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_spec(text)


def test_any_value_with_matching_brackets_survives_formatting():
    chooser, pieces = random.Random(1), ["a", "B", " ", ",", ":", "=", "/", "[]", "[x,y]", "[[z]]"]
    for _ in range(1000):
        options = {key: "".join(chooser.choices(pieces, k=chooser.randrange(5))) for key in "pq"}
        assert parse_spec(format_spec("name", options)) == ("name", options)


def test_a_games_spec_is_canonical():
    assert load_game(" EWN: Variant = Black_Hole ").spec == "ewn:variant=black-hole"
    assert load_game("ewn:variant=standard").spec == "ewn"


class Inner(Options):
    size: int = Field(3, ge=1)


class Sample(Options):
    max_plies: int = 10
    share: float = 0.5
    style: Literal["plain", "black-hole"] | None = None
    names: tuple[str, ...] = ()
    inner: Inner = Inner()


def test_options_are_read_as_people_write_them():
    values = {" Max-Plies ": "7", "STYLE": "Black_Hole", "names": "one", "inner": {"Size": 4}}
    assert Sample.checked(values, "Here").changed_options() == {
        "max_plies": 7,
        "style": "black-hole",
        "names": ("one",),
        "inner": {"size": 4},
    }


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"max_plys": 1}, "'max_plys'. Did you mean max_plies?"),
        ({"zzz": 1}, "Choose from: max_plies, share, style, names, inner."),
        ({"size": 1}, "Did you mean inner.size?"),
        ({"inner": {"sise": 1}}, "in inner: Unknown key 'sise'. Did you mean size?"),
        ({"inner": {"size": 0}}, "inner.size should be greater than or equal to 1 (got 0)"),
        ({"inner": 3}, "inner should be a table"),
        (3, "it should be a table"),
        ({"style": "plane"}, "Did you mean plain?"),
        ({"max_plies": True}, "a number, not true"),
        ({"max_plies": 1.5}, "max_plies should be a valid integer"),
        ({"share": "nan"}, "finite"),
        ({"max_plies": 1, "max-plies": 2}, "given twice"),
    ],
)
def test_bad_options_are_refused_with_their_cause(values, cause):
    with pytest.raises(InputError, match=r"^Here: ") as raised:
        Sample.checked(values, "Here")
    assert cause in str(raised.value)


def test_a_value_in_a_message_is_short_and_harmless():
    assert len(shown("x" * 10**6)) < 100
    assert len(shown(1 << 100_000)) < 100
    assert shown("\x1b[2J\n").isprintable()
    assert len(str(unknown("key", "x" * 10**6, ["size"]))) < 200
