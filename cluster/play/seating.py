"""Setting up a person's game: choosing the game, and putting a player in each seat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ludogen.agents.brain.files import ensure_brain_file, read_summary
from ludogen.agents.players.difficulty import DIFFICULTIES
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.players.registry import game_for
from ludogen.cluster.play.scores import DataFolder
from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.core.spec import format_spec, parse_spec
from ludogen.games.display.board import Display, display_of
from ludogen.games.interface import Game
from ludogen.games.registry import with_seats
from ludogen.games.switch.state import MAX_SEATS

HUMAN, LADDER = "human", "ladder"
CRUSHER_LEVELS = {"easy": 1, "medium": 2, "hard": 4, "expert": 6}
"""Crusher's levels, and how many moves each looks ahead."""

_GAME_OF = {LADDER: "checkers", **dict.fromkeys(CRUSHER_LEVELS, "crusher")}
SPECIAL_PLAYERS = (HUMAN, *_GAME_OF)
"""The players that exist only in a person's games."""


@dataclass(frozen=True)
class Seating:
    """A game, and who plays in each of its seats."""

    game: Game
    person: int
    """The person's seat, counted from 0."""

    person_name: str
    opponents: dict[int, Entrant]
    """The player in each of the other seats."""

    ladder_level: int | None = None
    """The opponent's level, if the game counts on the checkers ladder."""

    brain: Path | None = None
    """The brain that is to learn from the game."""

    @property
    def display(self) -> Display:
        """How the game is shown and described to a person."""
        return display_of(self.game)

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each seat's player, as the log stores it."""
        names = {seat: entrant.name for seat, entrant in self.opponents.items()}
        return tuple(names.get(seat, self.person_name) for seat in range(self.game.seats))

    @property
    def labels(self) -> list[str]:
        """What the person sees each seat called, such as "White (you)"."""
        names = [*self.names[: self.person], "you", *self.names[self.person + 1 :]]
        return [
            f"{seat} ({name})" for seat, name in zip(self.display.seat_names, names, strict=True)
        ]


def choose_game(players: Sequence[str], named: str | None) -> Game:
    """Return the `named` game, or the one that the players imply. Switch gets a seat for each."""
    opponents = [text for text in players if _kind_of(text) != HUMAN]
    implied = next(filter(None, map(_own_game, opponents)), None)
    game = game_for(opponents, implied if named is None else named)
    if game.name != "switch" or len(opponents) < 2 or "players" in parse_spec(named or "")[1]:
        return game
    if len(opponents) >= MAX_SEATS:
        raise InputError(f"Switch seats you and up to three others, not {len(opponents)}.")
    return with_seats(game, len(opponents) + 1)


def seat_players(
    game: Game,
    players: Sequence[str | Entrant],
    data: DataFolder,
    seat: int | str | None = None,
    brain: Path | None = None,
) -> Seating:
    """Seat the person and the opponents, and make sure that the result can be saved in `data`.

    `players` may include `human`, and a single opponent takes all the other seats. `seat` is the
    person's: a number from 1, or a colour. `brain` replaces the data folder's brain for Crusher.
    """
    person, person_name, others = _find_person(game, players, seat)
    free = [other for other in range(game.seats) if other != person]
    if others and not free:
        raise InputError(f"{game.spec} has one seat, which is yours. Name no opponent.")
    others = others or [*display_of(game).default_opponents[: len(free)]]
    if len(others) not in (1, len(free)):
        raise InputError(
            f"{game.spec} has {game.seats} seats, but you and {len(others)} opponents are named. "
            f"Name {len(free)}."
        )
    if brain and game.name != "crusher":
        raise InputError("--brain is for Crusher. To let a player consult one, give it brain=PATH.")
    is_ladder = LADDER in map(_kind_of, others) and game.name == _GAME_OF[LADDER]
    level = data.ladder().level if is_ladder else None
    data.prepare(is_ladder)
    if game.name == "crusher":
        brain = brain or data.brain_file(game.spec)
        _prepare_brain(brain, game)
    entrants = [_opponent(other, game, level, brain) for other in others]
    opponents = dict(zip(free, entrants * len(free), strict=False))
    return Seating(game, person, person_name, opponents, level, brain)


def _prepare_brain(brain: Path, game: Game) -> None:
    if brain.is_dir():
        raise InputError(
            f"{brain} is a folder, and your games must not change a run. "
            "Export its brain to a file, and name that."
        )
    ensure_brain_file(brain, game)
    read_summary(brain).check_is_for(game, str(brain))


def _kind_of(player: str | Entrant) -> str | None:
    return player.partition(":")[0].strip().lower() if isinstance(player, str) else None


def _own_game(player: str) -> str | None:
    """Return the game of a player that exists only in a person's games. `easy:net=RUN` is none."""
    game = _GAME_OF.get(_kind_of(player) or "")
    return game if game and "net" not in parse_spec(player)[1] else None


def _find_person(
    game: Game, players: Sequence[str | Entrant], seat: int | str | None
) -> tuple[int, str, list[str | Entrant]]:
    """Return the person's seat and name, and the other players."""
    listed = [index for index, player in enumerate(players) if _kind_of(player) == HUMAN]
    if len(listed) > 1:
        raise InputError("Only one person can play. Name human once.")
    others = [player for player in players if _kind_of(player) != HUMAN]
    name = _name_option(str(players[listed[0]])) if listed else None
    listed_seat = listed[0] if listed else 0
    person = listed_seat if seat is None else _seat_number(game, str(seat))
    if listed and others and person != listed_seat:
        raise InputError(f"human is player {listed_seat + 1} of the list. Leave out --seat.")
    return person, name or HUMAN, others


def _seat_number(game: Game, text: str) -> int:
    numbers = {str(seat + 1): seat for seat in range(game.seats)}
    names = {name.lower(): seat for seat, name in enumerate(display_of(game).seat_names)}
    if (word := text.strip().lower()) not in numbers | names:
        raise unknown("seat", word, numbers | names)
    return (numbers | names)[word]


def _name_option(text: str) -> str | None:
    """Return the `name=` of a special player, which takes no other option."""
    word, options = parse_spec(text)
    name = options.pop("name", None)
    if options:
        raise InputError(f"Player {word} takes only name=, not {shown(next(iter(options)))}.")
    if name and not name.isprintable():
        raise InputError(f"A player's name should be one line of plain text, not {shown(name)}.")
    return name


def _opponent(player: str | Entrant, game: Game, level: int | None, brain: Path | None) -> Entrant:
    word = _kind_of(player)
    if isinstance(player, Entrant):
        return player
    own = _own_game(player)
    if word is None or own is None or (own != game.name and word in DIFFICULTIES):
        return resolve_player(player, game)
    if own != game.name:
        raise InputError(f"Player {word} plays only {own}, not {game.name}. Use --game {own}.")
    name = _name_option(player)
    if word == LADDER:
        return replace(resolve_player(f"level:n={level}", game), name=name or f"ladder {level}")
    spec = format_spec("search", {"depth": CRUSHER_LEVELS[word], "brain": brain})
    return replace(resolve_player(spec, game), name=name or word)
