"""The commands that play matches and tournaments, and their results as text."""

from typing import Any

import click

from ludogen.agents.stats.seatings import ORDINALS
from ludogen.cluster import api
from ludogen.cluster.cli import options, output
from ludogen.cluster.cli.output import Result, Step, columns, command, flags, tell
from ludogen.cluster.cli.progress import RunDisplay, code_flags
from ludogen.cluster.store.results import (
    ContestStatus,
    GauntletResult,
    MatchResult,
    PlayerResult,
    RatedPlayer,
    SprtPoint,
    SprtReport,
    TournamentResult,
)

_WIDEST_CROSS_TABLE = 24
_LONGEST_GAUNTLET = 256
_NOTHING = "-"
_VERDICTS = {
    "H1": "H1 is accepted: the lead is above {0.elo0:g}",
    "H0": "H0 is accepted: the lead is below {0.elo1:g}",
    "undecided": "Undecided between leads of {0.elo0:g} and {0.elo1:g}",
}
_OPEN_INTERVALS = {
    "above": "{} took every point, so these games set no upper limit on its Elo.",
    "below": "{} took no point, so these games set no lower limit on its Elo.",
}
_ABOUT_PAYOFFS = {
    "opposed": "Wins, scores, Elo and tests count only who came ahead, and not by how much.",
    "mixed": "Wins and scores count only who came ahead, which is not what the players seek.",
    "shared": "Each player took all the seats of its games, and all played the same deals.",
}
_contest_options = options.combined(
    options.table_terms,
    click.option(
        "--record", metavar="FILE", help="Write the games, as JSON lines, .pdn, .pgn or .sgf."
    ),
    options.results,
    options.detach,
    options.placement,
)
_error_options = options.combined(
    click.option("--alpha", type=float, help="The chance of accepting a false H1. [default: 0.05]"),
    click.option("--beta", type=float, help="The chance of accepting a false H0. [default: 0.05]"),
)


def _at_commas(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    """Split a list for the API to check. It may be in brackets, as other tools print counts."""
    return None if text is None else [item.strip() for item in text.strip(" []").split(",")]


@command("match race:depth=2 simple --games 10000\nmatch simple:keep=1 simple --sprt 0,5")
@click.argument("players", nargs=-1, required=True, metavar="PLAYER PLAYER...")
@options.players_game
@click.option(
    "--games",
    type=int,
    help="How many games, rounded up to whole deals. [default: 1000; with --sprt, 10000000]",
)
@click.option(
    "--sprt",
    metavar="ELO0,ELO1",
    callback=_at_commas,
    help="Stop once the first player's lead is shown to be nearer one of these normalised Elos.",
)
@_error_options
@click.option("--out", metavar="DIR", help="Store it in this new folder, to watch or resume.")
@_contest_options
def match(**arguments: Any) -> Result:
    """Play one table of players, in every seating equally often.

    In solitaire or a cooperative game, any number of players each play the same deals apart.
    """
    with ContestDisplay(arguments) as display:
        result = api.match(**arguments, **display.callbacks())
    return display.result(result)


@command(
    "tournament random simple race:depth=2 mc:rollouts=100 --games 200\n"
    "tournament 'simple:keep=1|2|3,danger=1|2|3' race --gauntlet --results sweep.csv\n"
    "tournament hall:path=runs/ewn-1 simple --detach"
)
@click.argument("players", nargs=-1, required=True, metavar="PLAYER...")
@options.players_game
@click.option(
    "--games",
    default=1000,
    show_default=True,
    help="Games at each table, rounded up to whole deals.",
)
@click.option("--gauntlet", is_flag=True, help="Play only the first PLAYER against the others.")
@options.out
@_contest_options
def tournament(**arguments: Any) -> Result:
    """Play everyone against everyone, and rate them.

    A PLAYER may stand for several: key=1|2|3 for one with each value, and hall:path=DIR for a
    run's hall of fame.
    """
    with ContestDisplay(arguments) as display:
        result = api.tournament(**arguments, **display.callbacks())
    return display.result(result)


@command("sprt --pairs 379,10170,21828,10640,343 --elo0 0 --elo1 2")
@click.option(
    "--pairs",
    required=True,
    metavar="A,B,C,D,E",
    callback=_at_commas,
    help="How many pairs of games gave 0, ½, 1, 1½ and 2 points.",
)
@click.option("--elo0", type=float, required=True, help="The lead under H0, in normalised Elo.")
@click.option("--elo1", type=float, required=True, help="The lead under H1.")
@_error_options
def sprt(**arguments: Any) -> Result:
    """Apply the sequential test to counts of pairs."""
    judged = api.sprt(**arguments)
    elo = f"Elo {output.describe_elo(judged.elo, judged.elo_error, judged.unbounded, 2)} (95%)."
    test = _describe_test(judged.sprt, judged.llr, judged.verdict)
    return Result(judged, "\n".join([test, elo, *_why_open("The first player", judged.unbounded)]))


class ContestDisplay(RunDisplay):
    """Draws a bar toward the last game, or toward whichever bound a sequential test is nearer."""

    what_is_saved = "The games so far are saved."
    _label, _share = "Playing", 0.0

    @staticmethod
    def describe(run: MatchResult | TournamentResult) -> str:
        parts = []
        if run.games:
            parts = _match_parts(run) if isinstance(run, MatchResult) else _tournament_parts(run)
        warnings = "\n".join(f"Warning: {warning}" for warning in run.warnings)
        figures, forfeits = [*parts, _efforts(run)], _forfeits(run)
        middle = [forfeits, *figures] if run.decided_by_forfeits else [*figures, forfeits]
        return "\n\n".join(filter(None, [warnings, *middle, _totals(run), run.error]))

    def is_kept(self) -> bool:
        is_new_match = "sprt" in self.arguments
        return not is_new_match or self.arguments["out"] is not None

    def on_start(self, run: ContestStatus) -> None:
        self.first = run
        if self.is_kept():
            verb = f"Resuming after {run.games:,} games of" if run.games else "Playing"
            tell(f"{verb} a {run.kind} of {run.game} in {run.folder}")

    def on_check(self, point: SprtPoint) -> None:
        """Note how near the sequential test is to a verdict."""
        self._label = f"LLR {point.llr:+z.2f} after {point.pairs:,} pairs"
        self._share = max(point.llr / self.first.sprt.lower, point.llr / self.first.sprt.upper)

    def on_progress(self, games: int, limit: int) -> None:
        self.bar.show(self._label, min(1, max(self._share, games / limit)))

    def callbacks(self) -> dict[str, Any]:
        is_new_tournament = "gauntlet" in self.arguments
        return super().callbacks() | ({} if is_new_tournament else {"on_check": self.on_check})

    def resume_flags(self) -> list[str]:
        return [*self._code_and_record(), *flags(results=self.arguments["results"])]

    def next_steps(self, run: ContestStatus) -> list[Step]:
        if run.state != "stopped" or not run.folder:
            return []
        # The files of --results have been written, so they cannot be named again.
        return [("Continue:", ["resume", run.folder, *self._code_and_record()])]

    def _code_and_record(self) -> list[str]:
        from ludogen.agents.tournaments.tournament import expand_grid

        specs = [spec for grid in self.arguments.get("players", ()) for spec in expand_grid(grid)]
        return [*code_flags(self.arguments, specs), *flags(record=self.arguments["record"])]


def _describe_test(test: SprtReport, llr: float, verdict: str) -> str:
    bounds = f"LLR {llr:z.2f}, with bounds {test.lower:.2f} and {test.upper:.2f}."
    return f"{bounds} {_VERDICTS[verdict].format(test)} normalised Elo."


def _why_open(player: str, unbounded: str | None) -> list[str]:
    """Return the line that says why a player's Elo has a limit on only one side, if it has."""
    sentence = _OPEN_INTERVALS.get(unbounded or "")
    return [sentence.format(player)] if sentence else []


def _match_parts(result: MatchResult) -> list[str]:
    rows, lines = [(player.name, *_counts(result, player)) for player in result.players], []
    if result.pairs and result.elo is not None and result.elo_error:
        lead = "Counting forfeits as losses, Elo" if result.decided_by_forfeits else "Elo"
        lines.append(
            f"{lead} {output.describe_elo(result.elo, result.elo_error, result.unbounded)} for "
            f"{result.players[0].name}, from pairs {', '.join(map(str, result.pairs))}. "
            "Intervals are 95%."
        )
        lines += _why_open(result.players[0].name, result.unbounded)
    if result.sprt and result.llr is not None and result.verdict:
        lines.append(_describe_test(result.sprt, result.llr, result.verdict))
    table = columns([("player", *_titles(result)), *rows])
    return [table, "\n".join([*lines, *_legend(result)]), _by_seat(result)]


def _by_seat(result: MatchResult) -> str:
    """Lay out each player's score in each seat, with its wins, draws and losses there."""
    length = f"A game lasts {result.mean_length:,.1f} turns on average."
    if not (result.by_seat and result.seat_scores and result.seat_errors):
        return length
    cells = [
        f"{own.score:.1%} ({own.wins:,}-{own.draws:,}-{own.losses:,})" for own in result.by_seat
    ]
    rows = [
        (player.name, *cells[number * result.seats : (number + 1) * result.seats])
        for number, player in enumerate(result.players)
    ]
    header = ("by seat", *(f"{ordinal} seat" for ordinal in ORDINALS[: result.seats]))
    overall = ("all players", *map(output.percent, result.seat_scores, result.seat_errors))
    return f"{columns([header, *rows, overall])}\n{length}"


def _tournament_parts(result: TournamentResult) -> list[str]:
    players = result.players
    if result.interests:
        return _payoff_tournament_parts(result)
    rows = [
        (rank, player.name, _rating(player), _lead(player, next_best), *_counts(result, player))
        for rank, (player, next_best) in enumerate(
            zip(players, [*players[1:], None], strict=True), 1
        )
    ]
    notes = ["Intervals are 95%. Elo is from the players' mean, and the lead is over the next."]
    if any(player.unbounded and player.has_played for player in players):
        notes.append("Some took no point from others, so nothing limits how far behind they are.")
    standings = columns([("", "player", "Elo", "lead", *_titles(result)), *rows], left=(1,))
    notes += _legend(result)
    return [standings, "\n".join(notes), _gauntlet(result), _cross_table(result)]


def _payoff_tournament_parts(result: TournamentResult) -> list[str]:
    has_elo = result.interests == "opposed"
    rows = [
        (rank, player.name, *_counts(result, player), _rating(player) if has_elo else "")
        for rank, player in enumerate(result.players, 1)
    ]
    standings = columns([("", "player", *_titles(result), "Elo" * has_elo), *rows], left=(1,))
    cross_table = "" if result.interests == "shared" else _cross_table(result)
    return [standings, "\n".join(_legend(result)), _gauntlet(result), cross_table]


def _legend(result: MatchResult | TournamentResult) -> list[str]:
    rests = "The leads rest on the payoffs" if result.interests else "Elo rests on the scores"
    judged = [f"{rests} without luck, as {result.judge} judged the rolls."] if result.judge else []
    if not result.interests:
        return judged
    means = "Payoffs are means for one game, with 95% intervals. A lead is over the next player."
    return [means, _ABOUT_PAYOFFS[result.interests], *judged]


def _gauntlet(result: TournamentResult) -> str:
    if not result.gauntlet:
        return ""
    if len(result.gauntlet) > _LONGEST_GAUNTLET:
        return "The challengers' results are too many to print: see --results or --json."
    rows = [
        (
            duel.challenger,
            duel.opponent,
            _payoff(duel.payoff, duel.payoff_error) if result.interests else _elo(duel),
            *_scores(duel),
        )
        for duel in result.gauntlet
    ]
    adjusted = "" if result.gauntlet[0].adjusted_score is None else "without luck"
    measure = "payoff" if result.interests else "Elo"
    return columns([("challenger", "against", measure, "score", adjusted), *rows], left=(0, 1))


def _cross_table(result: TournamentResult) -> str:
    if len(result.players) > _WIDEST_CROSS_TABLE:
        return "The cross table is too wide to print: see --results or --json."
    ranks = range(1, len(result.players) + 1)
    rows = [
        (rank, player.name, *("-" if score is None else f"{100 * score:.1f}" for score in scores))
        for rank, player, scores in zip(ranks, result.players, result.cross_table, strict=True)
    ]
    return columns([("", "score in % against", *ranks), *rows], left=(1,))


def _efforts(result: MatchResult | TournamentResult) -> str:
    """Lay out each player's time and nodes a move, if any thinks for long enough to matter."""
    rows = [
        (
            player.name,
            f"{1000 * player.seconds_per_move:,.3f}",
            f"{player.nodes_per_move:,.0f}" if player.nodes_per_move else "",
        )
        for player in result.players
        if player.seconds_per_move is not None
    ]
    is_worth_telling = any(
        player.nodes_per_move or (player.seconds_per_move or 0) > 1e-4 for player in result.players
    )
    header = ("for each choice", "ms", "nodes" if any(row[2] for row in rows) else "")
    return columns([header, *rows]) if is_worth_telling else ""


def _forfeits(result: MatchResult | TournamentResult) -> str:
    where = "" if isinstance(result, MatchResult) else " of a table"
    return "\n".join(
        f"{player.name} forfeited {forfeit.games:,} game{'s' if forfeit.games > 1 else ''} "
        f"({forfeit.cause}). In game {forfeit.first_game:,}{where} it {forfeit.reason}."
        for player in result.players
        for forfeit in player.forfeits
    )


def _totals(result: MatchResult | TournamentResult) -> str:
    lines = []
    if result.folder:
        is_whole = result.state == "finished"
        share = "" if is_whole else f" at {result.games:,} of {result.game_limit:,} games"
        lines.append(f"The {result.kind} in {result.folder} is {result.state}{share}.")
    if result.games:
        distinct = f"{'' if result.distinct_is_exact else 'about '}{result.distinct_games:,}"
        speed = result.games / result.seconds
        rounded = f"{speed:,.0f}" if speed >= 10 else f"{speed:.2g}"
        lines.append(
            f"{result.games:,} games of {result.game}, {distinct} distinct, in "
            f"{result.seconds:.2f} s ({rounded} games/s)."
        )
        lines.append(f"Digest {result.digest}")
    if not result.is_reproducible:
        lines.append("A player thinks for a set time, so these games cannot be repeated exactly.")
    return "\n".join(lines)


def _titles(result: MatchResult | TournamentResult) -> tuple[str, ...]:
    places, adjusted = ("wins", "draws", "losses", "score"), "without luck" * bool(result.judge)
    if not result.interests:
        return *places, adjusted
    lead = "lead" if len(result.players) > 1 else ""
    return (
        "payoff",
        *filter(None, [adjusted]),
        lead,
        *(() if result.interests == "shared" else places),
    )


def _counts(result: MatchResult | TournamentResult, player: PlayerResult) -> tuple[str, ...]:
    counts = [f"{count:,}" for count in (player.wins, player.draws, player.losses)]
    score, adjusted = _scores(player) if player.has_played else (_NOTHING, "")
    if not result.interests:
        return *counts, score, adjusted
    without_luck = [_payoff(player.adjusted_payoff, player.adjusted_payoff_error)]
    return (
        _payoff(player.payoff, player.payoff_error) or _NOTHING,
        *(without_luck if result.judge else ()),
        _payoff(player.payoff_lead, player.payoff_lead_error, "+"),
        *(() if result.interests == "shared" else (*counts, score)),
    )


def _payoff(mean: float | None, error: float | None, sign: str = "") -> str:
    return "" if mean is None else output.describe_score(mean, error, sign=sign)


def _elo(side: RatedPlayer | GauntletResult) -> str:
    if side.elo is None or side.elo_error is None:
        return ""
    return output.describe_elo(side.elo, side.elo_error, side.unbounded)


def _scores(side: PlayerResult | GauntletResult) -> tuple[str, str]:
    score, error = side.adjusted_score, side.adjusted_error
    adjusted = "" if score is None or error is None else output.percent(score, error)
    return output.percent(side.score, side.score_error), adjusted


def _rating(player: RatedPlayer) -> str:
    return _elo(player) if player.has_played else _NOTHING


def _lead(player: RatedPlayer, next_best: RatedPlayer | None) -> str:
    if next_best is None or player.lead_error is None or not next_best.has_played:
        return ""
    lead = (player.elo or 0) - (next_best.elo or 0)
    return output.describe_elo(lead, player.lead_error, player.lead_unbounded)
