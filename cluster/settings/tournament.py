"""From what a user asked for, or what a store holds, to a tournament that is ready to play."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ludogen.agents.arena.play import check_can_adjudicate
from ludogen.agents.arena.schedule import Opening, default_opening_plies
from ludogen.agents.arena.score_rules import ScoreRules
from ludogen.agents.arena.stakes import interests_of, is_shared
from ludogen.agents.luck import check_can_judge, check_can_remove_luck
from ludogen.agents.players.entrant import Entrant, champion_or, resolve_player
from ludogen.agents.players.registry import engine_command, game_for
from ludogen.agents.stats.sprt import Sprt
from ludogen.agents.tournaments.run import Recording
from ludogen.agents.tournaments.tournament import (
    MOST_PLAYERS,
    MOST_TABLES,
    Tournament,
    check_has_elo,
    count_tables,
    expand_grid,
)
from ludogen.cluster.settings.book import Book
from ludogen.cluster.settings.hall_of_fame import Hall
from ludogen.cluster.settings.named_players import NamedPlayers
from ludogen.games import Game, Position
from ludogen.games.core.errors import InputError, naming, shown, way_on
from ludogen.games.core.files import as_texts
from ludogen.games.core.options import Options
from ludogen.games.core.spec import format_spec
from ludogen.games.interface import MAX_PLIES
from ludogen.games.registry import checked, identity_of, restore_game, with_seats

_JUDGE_WITHOUT_A_CHAMPION = "mc:rollouts=16"


class TableOptions(Options):
    """The options that say what each table of a match or a tournament plays."""

    games: int = Field(ge=1, le=10**12)
    seed: int = Field(0, ge=0, lt=1 << 63)
    opening_plies: int | None = Field(None, ge=0, le=1000)
    openings: Path | None = None
    skip_bad: bool = False
    adjudicate: int | None = Field(None, ge=1, le=MAX_PLIES)
    draw: str | None = None
    resign: str | None = None

    def tournament(self, game: Game, entrants: Sequence[Entrant]) -> Tournament:
        """Return a tournament of these entrants. The openings of its `book` are added later."""
        plies = default_opening_plies(game) if self.opening_plies is None else self.opening_plies
        if self.adjudicate:
            check_can_adjudicate(game)
        plan = Tournament(game, (*entrants,), self.seed, 0, plies, draw_after=self.adjudicate or 0)
        if rules := ScoreRules.given(self.draw, self.resign):
            _check_has_scores(plan, rules)
        return replace(plan, score_rules=rules).with_games(self.games)

    def book(self) -> Book | None:
        """Read the file of openings, if one is named."""
        if self.openings is None:
            return None
        return Book.read(self.openings, self.opening_plies, self.skip_bad)


def new_match(
    players: Sequence[str], named_game: str | None, terms: TableOptions, test: Sprt | None
) -> Tournament:
    """Return the tournament of one table at which these specs play, with any sequential test."""
    specs = as_texts(players)
    for spec in specs:
        if Hall.named_by(spec) or len(expand_grid(spec)) > 1:
            raise InputError(f"{shown(spec)} stands for several players. Use `ludogen tournament`.")
    game = game_for(specs, named_game)
    if is_shared(game):
        _check_tables(game, len(specs), 0)
    elif len(specs) != game.seats:
        hint = _seats_hint(game, len(specs))
        raise InputError(f"{game.spec} has {game.seats} seats: name that many players.{hint}")
    if test:
        check_has_elo(game, "--sprt")
    if test and game.seats != 2:
        raise InputError(f"--sprt compares two players, and {game.spec} has {game.seats} seats.")
    entrants = [resolve_player(spec, game) for spec in specs]
    return replace(terms.tournament(game, entrants), sprt=test)


def new_tournament(
    players: Sequence[str], named_game: str | None, terms: TableOptions, gauntlet: bool
) -> Tournament:
    """Return a tournament of these specs, each of which may stand for several players.

    In a gauntlet, those of the first spec are the challengers.
    """
    _check_count(len(players))
    grids = [expand_grid(text) for text in as_texts(players)]
    _check_count(sum(map(len, grids)))
    halls = {spec: hall for grid in grids for spec in grid if (hall := Hall.named_by(spec))}
    firsts = [halls[grid[0]].champion_spec if grid[0] in halls else grid[0] for grid in grids]
    game = game_for(firsts, named_game)

    def entrants_of(spec: str) -> list[Entrant]:
        return halls[spec].entrants(game) if spec in halls else [resolve_player(spec, game)]

    groups = [[entrant for spec in grid for entrant in entrants_of(spec)] for grid in grids]
    entrants = _named_apart([entrant for group in groups for entrant in group])
    challengers = len(groups[0]) if gauntlet and groups else 0
    _check_tables(game, len(entrants), challengers)
    return replace(terms.tournament(game, entrants), challengers=challengers)


def with_judge(tournament: Tournament, remove_luck: bool, spec: str | None) -> Tournament:
    """Return the tournament with the judge that takes out its luck: `spec`, or a default one."""
    game = tournament.game
    if not remove_luck:
        if spec is not None:
            raise InputError("--judge values the luck that is taken out. Give --remove-luck too.")
        return tournament
    check_can_remove_luck(game)
    if spec is None:
        return replace(tournament, judge=champion_or(_JUDGE_WITHOUT_A_CHAMPION, game))
    with naming("In --judge"):
        judge = one_player(spec, game)
        check_can_judge(game, judge.player(game))
    return replace(tournament, judge=judge)


def one_player(spec: str, game: Game) -> Entrant:
    """Return the player for a spec, which must not stand for several."""
    if Hall.named_by(spec) or len(expand_grid(spec)) > 1:
        raise InputError(f"{shown(spec)} stands for several players. Name one.")
    return resolve_player(spec, game)


def metadata_of(kind: str, tournament: Tournament, recording: Recording) -> dict[str, Any]:
    """Return the metadata from which a stored contest can report its results."""
    plan = {
        "names": [entrant.name for entrant in tournament.entrants],
        "specs": [entrant.spec for entrant in tournament.entrants],
        "seed": tournament.seed,
        "opening_plies": tournament.opening_plies,
        "challengers": tournament.challengers,
        "draw_after": tournament.draw_after,
        "score_rules": tournament.score_rules and tournament.score_rules.model_dump(),
        "judge": tournament.judge and tournament.judge.spec,
        "judge_name": tournament.judge and tournament.judge.name,
        "is_timed": any(
            entrant.player(tournament.game).is_timed for entrant in tournament.entrants
        ),
        "sprt": tournament.sprt and tournament.sprt.model_dump(),
        "record": recording.record and recording.record.name,
        "samples": recording.samples,
    }
    game = {"game": identity_of(tournament.game), "seats": tournament.game.seats}
    game |= {"interests": interests_of(tournament.game)}
    return {"kind": kind, **game, "plan": plan, "deals": tournament.deals}


def inputs_of(tournament: Tournament) -> dict[str, Any]:
    """Return the further metadata that a resume needs: data files, openings and hashes of code."""
    game, entrants = tournament.game, [*tournament.entrants, *filter(None, [tournament.judge])]
    starts = (Position(game, np.array(opening.state)) for opening in tournament.openings)
    return {
        "files": dict(file for entrant in entrants for file in entrant.files),
        "player_hashes": {path: file.hash for entrant in entrants for path, file in entrant.code},
        "openings": [
            (start.text(), opening.moves)
            for start, opening in zip(starts, tournament.openings, strict=True)
        ],
    }


@way_on("Games with the edited one do not add up with these, so play those in a new folder.")
def stored_tournament(
    metadata: Mapping[str, Any],
    named_game: str | None,
    player_files: Sequence[str | Path],
    engines: Sequence[str],
) -> tuple[Tournament, Recording]:
    """Rebuild a stored tournament. It runs only such code and programs as the caller names."""
    if "files" not in metadata:
        raise InputError("This match was not stored with --out, so it cannot be resumed.")
    with naming(f"Cannot resume this {metadata['kind']}"):
        game, plan = checked(restore_game(metadata["game"], named_game)), metadata["plan"]
        if metadata.get("interests") != interests_of(game):
            raise InputError(
                f"its games were played for wins, and {game.spec} is now played for its payoffs. "
                "Its results can still be read. Play further games in a new folder."
            )
    named = NamedPlayers(as_texts(player_files), metadata["player_hashes"], may_be_edited=False)
    allowed = [
        format_spec("engine", {"cmd": engine_command(named) or named})
        for named in as_texts(engines)
    ]
    entrants = tuple(
        replace(resolve_player(spec, game, metadata["files"], named.read, allowed), name=name)
        for spec, name in zip(plan["specs"], plan["names"], strict=True)
    )
    judge, rules = plan["judge"], plan.get("score_rules")
    tournament = Tournament(
        game,
        entrants,
        plan["seed"],
        metadata["deals"],
        plan["opening_plies"],
        tuple(_checked_opening(game, *stored) for stored in metadata["openings"]),
        plan["challengers"],
        plan["sprt"] and Sprt.checked(plan["sprt"], "The stored test"),
        draw_after=plan["draw_after"],
        judge=resolve_player(judge, game, metadata["files"], named.read) if judge else None,
        score_rules=rules and ScoreRules.checked(rules, "The stored adjudication"),
    )
    return tournament, Recording(plan["record"] and Path(plan["record"]), plan["samples"])


def extended(tournament: Tournament, games: int, furthest: int) -> Tournament:
    """Return the tournament with `games` at each table. `furthest` deals are played already."""
    longer = tournament.with_games(TableOptions.checked({"games": games}, "Bad option").games)
    if longer.deals < furthest:
        played = furthest * tournament.games_a_deal
        raise InputError(
            f"A table already has {played:,} games. --games is each table's total, "
            "so give a larger number."
        )
    return longer


def _check_has_scores(plan: Tournament, rules: ScoreRules) -> None:
    game, flag = plan.game, "--draw" if rules.draw else "--resign"
    if game.seats != 2 or game.has_payoffs:
        raise InputError(f"{flag} needs a game that one of two seats wins, unlike {game.spec}.")
    # One engine can resign, but a draw needs the word of both.
    scoring = sum(entrant.player(game).gives_scores for entrant in plan.entrants)
    if scoring < (2 if rules.draw else 1):
        raise InputError(
            f"{flag} goes by the players' scores, which only uci and engine players give. "
            "Leave the flag out."
        )


def _checked_opening(game: Game, start: str, moves: Sequence[int]) -> Opening:
    """Replay a stored opening, since kernels trust their input and a store may be anyone's."""
    position = Position.parse(game, start)
    opening = Opening(tuple(position.state.tolist()), tuple(moves))
    for move in moves:
        if move not in position.legal():
            raise InputError("A stored opening has an illegal move. Restore the run from a copy.")
        position.play(move)
    return opening


def _named_apart(entrants: Sequence[Entrant]) -> list[Entrant]:
    """Return the entrants with a number added to any name that is taken already."""
    taken, seen, renamed = {entrant.name for entrant in entrants}, Counter[str](), []
    for entrant in entrants:
        name = entrant.name
        while seen[entrant.name] and name in taken:
            seen[entrant.name] += 1
            name = f"{entrant.name} ({seen[entrant.name]})"
        seen[entrant.name] = max(1, seen[entrant.name])
        taken.add(name)
        renamed.append(replace(entrant, name=name))
    return renamed


def _check_count(players: int) -> None:
    if players > MOST_PLAYERS:
        raise InputError(f"A tournament takes {MOST_PLAYERS} players at most, not {players:,}.")


def _check_tables(game: Game, players: int, challengers: int) -> None:
    _check_count(players)
    if is_shared(game) and challengers:
        raise InputError(
            f"All seats of {game.spec} share one payoff, so every player plays the same deals "
            "apart, and none meets another. Leave out --gauntlet."
        )
    if is_shared(game) and players:
        return
    tables = count_tables(players, game.seats, challengers)
    if not tables and challengers:
        raise InputError(
            f"{game.spec} has {game.seats} seats, so a gauntlet needs at least {game.seats - 1} "
            "more after the first player. The same one may be named twice."
        )
    if not tables:
        hint = _seats_hint(game, players)
        raise InputError(f"{game.spec} has {game.seats} seats: name at least that many.{hint}")
    if tables > MOST_TABLES:
        raise InputError(
            f"{players} players make {tables:,} tables of {game.seats}, and the limit is "
            f"{MOST_TABLES:,}. Name fewer{'' if challengers else ', or use --gauntlet'}."
        )


def _seats_hint(game: Game, count: int) -> str:
    try:
        fitting = with_seats(game, count)
    except InputError:
        return ""
    return f" Or use --game {fitting.spec}."
