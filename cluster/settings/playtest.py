"""From a game's spec with variants and ranges, or what a store holds, to a playtest."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from itertools import product
from typing import Any

from pydantic import Field

from ludogen.agents.arena.stakes import is_shared
from ludogen.agents.playtests.plan import Playtest, Variant
from ludogen.agents.playtests.sizing import VariantRequest
from ludogen.agents.tournaments.run import Recording
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.tuning.ranges import Range, marked_ranges
from ludogen.cluster.settings.tournament import inputs_of, metadata_of, stored_tournament
from ludogen.games import Game
from ludogen.games.core.errors import InputError, naming, shown
from ludogen.games.core.options import Options
from ludogen.games.core.spec import OPENSPIEL, format_spec, parse_spec, split_items
from ludogen.games.registry import checked, identity_of, load_game

MOST_VARIANTS, MOST_RANGES = 32, 4
# A game's file, object, OpenSpiel name or plain name, and then the text of any options.
_HEAD = re.compile(
    rf"\s*((?![\w -]+:[\w -]+=).*?\.py|<game [^>]*>|{OPENSPIEL}:[^,]*|[^:]*)\s*(?:[:,](.*))?",
    re.IGNORECASE | re.DOTALL,
)


class PlaytestOptions(Options):
    """The options that size a playtest."""

    games: int | None = Field(None, ge=4, le=100_000)
    seed: int = Field(0, ge=0, lt=1 << 63)
    minutes: float | None = Field(None, gt=0, le=10**6)


def split_game(spec: str) -> tuple[str, str]:
    """Split a game's spec into its name or file, and the text of its options."""
    parts = _HEAD.fullmatch(spec)
    if parts is None:
        raise InputError(f"{shown(spec)} names no game.")
    return parts[1].strip(), parts[2] or ""


def spec_of(head: str, options: Mapping[str, object]) -> str:
    """Return the spec of a game's name or file with these options."""
    return _joined(head, format_spec("", options).removeprefix(":"))


def _joined(head: str, text: str) -> str:
    """Undo `split_game`."""
    separator = "," if head.lower().startswith(f"{OPENSPIEL}:") else ":"
    return f"{head}{separator}{text}" if text else head


def with_varied(spec: str, vary: Mapping[str, Any]) -> str:
    """Add options to a spec: a list as variants, and a `range` or a text with `..` as a range.

    A `range` that skips numbers gives variants, since a search would try the skipped ones too.
    """
    head, text = split_game(spec)
    items = [text] if text.strip() else []
    for key, given in vary.items():
        if isinstance(given, range) and given.step == 1:
            given = f"{given.start}..{given.stop - 1}"
        values = given if isinstance(given, list | tuple | range) else [given]
        quoted = (format_spec("", {key: value}).partition("=")[2] for value in values)
        items.append(f"{key}={'|'.join(quoted)}")
    return _joined(head, ",".join(items))


def variants_in(spec: str) -> list[tuple[VariantRequest, str]]:
    """Return the variants that a spec stands for, each with a spec that loads it.

    The last option changes fastest. Every variant is loaded and checked, and so are both ends of
    each range. Raises `InputError` for a bad one, or if there are too many.
    """
    head, text = split_game(spec)
    parse_spec(f"game:{text}")  # This refuses a repeated key, or an option without a value.
    axes = [
        [f"{key}={value}" for value in split_items(values, "|") or [values]]
        for key, _, values in (item.partition("=") for item in split_items(text))
    ]
    if (count := math.prod(map(len, axes))) > MOST_VARIANTS:
        raise InputError(
            f"{shown(spec)} makes {count:,} variants, and a playtest takes {MOST_VARIANTS} at "
            "most. Sweep fewer values, or search a number's range, as in komi=0..10."
        )
    requests = [_request(head, ",".join(point)) for point in product(*axes)]
    kinds = {(request.game.has_payoffs, is_shared(request.game)) for request, _ in requests}
    if len(kinds) > 1:
        raise InputError(
            f"The variants of {shown(spec)} cannot be compared, since they differ in what is "
            "played for: wins, rivals' payoffs or one shared payoff. Playtest them separately."
        )
    for request, _ in requests:
        checked(request.game)
    return requests


def _request(head: str, text: str) -> tuple[VariantRequest, str]:
    options, ranges = parse_spec(f"game:{text}")[1], marked_ranges(f"game:{text}")
    if len(ranges) > MOST_RANGES:
        raise InputError(f"A playtest searches {MOST_RANGES} ranges at most, not {len(ranges)}.")
    middle = options | {option.name: option.middle for option in ranges}
    game = load_game(spec_of(head, middle))
    if ranges and is_shared(game):
        raise InputError(
            f"All seats of {game.name} share one payoff, so no value is fairer than another. "
            f"Compare some values instead, as in {ranges[0].name}={ranges[0].low}|{ranges[0].high}."
        )
    for option in ranges:
        with naming(f"In the range {option.name}={option.low}..{option.high}"):
            for value in (option.low, option.high):
                _check_end(checked(load_game(spec_of(head, middle | {option.name: value}))), game)
    return VariantRequest(format_spec(game.name, options), game, ranges, None), spec_of(
        head, middle
    )


def _check_end(end: Game, middle: Game) -> None:
    if (end.seats, end.has_payoffs) != (middle.seats, middle.has_payoffs):
        raise InputError(
            "it changes the number of seats or what they play for. List values with |."
        )


def playtest_metadata(spec: str, playtest: Playtest) -> dict[str, Any]:
    """Return what a playtest stores when it starts. A variant's players are kept as a contest's."""
    variants, files, hashes = [], dict[str, bytes](), dict[str, str]()
    for own in playtest.variants:
        field = Tournament(own.game, (*own.players, own.valuer), playtest.seed, 0, 0)
        stored = metadata_of("playtest", field, Recording()) | inputs_of(field)
        files |= stored.pop("files")
        hashes |= stored["player_hashes"]
        stored |= {"name": own.name, "ranges": [*map(astuple, own.ranges)], "steps": own.steps}
        variants.append(
            stored | {"judged_share": own.judged_share, "has_chance": own.game.has_chance}
        )
    game, options = playtest.variants[0].game, split_game(spec)[1]
    plan = {"games": playtest.games, "trial_games": playtest.trial_games, "seed": playtest.seed}
    return {
        "kind": "playtest",
        "game": identity_of(game),
        "spec": _joined(game.name, options),
        "plan": plan | {"specs": [own.players[0].spec for own in playtest.variants]},
        "variants": variants,
        "files": files,
        "player_hashes": hashes,
        "game_limit": playtest.total_games,
    }


def stored_playtest(
    metadata: Mapping[str, Any],
    named_game: str | None,
    player_files: Sequence[str],
    engines: Sequence[str],
    games: int | None,
) -> Playtest:
    """Rebuild a stored playtest, perhaps with more `games`. It runs only the code that is named."""
    variants, named = [], named_game and split_game(named_game)[0]
    for own in metadata["variants"]:
        stored = own | {"files": metadata["files"]}
        field = stored_tournament(stored, named, player_files, engines)[0]
        ranges = tuple(Range(*option) for option in own["ranges"])
        *players, valuer = field.entrants
        sizes = own["steps"], own["judged_share"]
        variants.append(Variant(own["name"], field.game, ranges, (*players,), valuer, *sizes))
    plan = metadata["plan"]
    playtest = Playtest(tuple(variants), plan["games"], plan["trial_games"], plan["seed"])
    games = PlaytestOptions.checked({"games": games}, "Bad option").games or playtest.games
    if games < playtest.games:
        raise InputError(
            f"The playtest is planned for {playtest.games:,} main games. Give no fewer --games."
        )
    return replace(playtest, games=games)
