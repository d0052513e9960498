"""The results of matches and tournaments as text."""

from ludogen.cluster.cli.output import columns, describe, percent
from ludogen.cluster.store.results import (
    MatchResult,
    PlayerResult,
    RatedPlayer,
    SprtReport,
    TournamentResult,
)

_WIDEST_CROSS_TABLE = 24
_COUNTS = ("wins", "draws", "losses", "score")
_VERDICTS = {
    "H1": "H1 is accepted: the lead is above {0.elo0:g}",
    "H0": "H0 is accepted: the lead is below {0.elo1:g}",
    "undecided": "Undecided between leads of {0.elo0:g} and {0.elo1:g}",
}


@describe.register
def _describe_contest(result: MatchResult | TournamentResult) -> str:
    if not result.games:
        parts = []
    elif isinstance(result, MatchResult):
        parts = _match_parts(result)
    else:
        parts = _tournament_parts(result)
    parts += [_efforts(result), _forfeits(result), _totals(result), result.error or ""]
    return "\n\n".join(filter(None, parts))


def describe_test(test: SprtReport, llr: float, verdict: str) -> str:
    bounds = f"LLR {llr:z.2f}, with bounds {test.lower:.2f} and {test.upper:.2f}."
    return f"{bounds} {_VERDICTS[verdict].format(test)} normalised Elo."


def _match_parts(result: MatchResult) -> list[str]:
    rows, lines = [(one.name, *_counts(one)) for one in result.players], []
    if result.pairs and result.elo is not None and result.elo_error:
        lines.append(
            f"Elo {_with_error(result.elo, result.elo_error)} for {result.players[0].name}, "
            f"from pairs {', '.join(map(str, result.pairs))}. Intervals are 95%."
        )
    if result.sprt and result.llr is not None and result.verdict:
        lines.append(describe_test(result.sprt, result.llr, result.verdict))
    return [columns([("player", *_COUNTS), *rows]), "\n".join(lines)]


def _tournament_parts(result: TournamentResult) -> list[str]:
    players = result.players
    rows = [
        (rank, one.name, _rating(one), _lead(one, next_best), *_counts(one))
        for rank, (one, next_best) in enumerate(zip(players, [*players[1:], None], strict=True), 1)
    ]
    notes = ["Intervals are 95%. Elo is from the players' mean, and the lead is over the next."]
    if any(one.unbounded for one in players):
        notes.append("* It took every point, or none, so it may be any distance further out.")
    standings = columns([("", "player", "Elo", "lead", *_COUNTS), *rows], left=(1,))
    return [standings, "\n".join(notes), _cross_table(result)]


def _cross_table(result: TournamentResult) -> str:
    if len(result.players) > _WIDEST_CROSS_TABLE:
        return "The cross table is too wide to print: see --results or --json."
    ranks = range(1, len(result.players) + 1)
    rows = [
        (rank, one.name, *("-" if score is None else f"{100 * score:.1f}" for score in scores))
        for rank, one, scores in zip(ranks, result.players, result.cross_table, strict=True)
    ]
    return columns([("", "score in % against", *ranks), *rows], left=(1,))


def _efforts(result: MatchResult | TournamentResult) -> str:
    """Only where someone thinks for long enough to matter."""
    rows = [
        (
            one.name,
            f"{1000 * one.seconds_per_move:,.3f}",
            f"{one.nodes_per_move:,.0f}" if one.nodes_per_move else "",
        )
        for one in result.players
        if one.seconds_per_move is not None
    ]
    is_worth_telling = any(
        one.nodes_per_move or (one.seconds_per_move or 0) > 1e-4 for one in result.players
    )
    header = ("for each choice", "ms", "nodes" if any(row[2] for row in rows) else "")
    return columns([header, *rows]) if is_worth_telling else ""


def _forfeits(result: MatchResult | TournamentResult) -> str:
    where = "" if isinstance(result, MatchResult) else " of a table"
    return "\n".join(
        f"{player.name} forfeited {one.games:,} game{'s' * (one.games > 1)} ({one.cause}). "
        f"In game {one.first_game:,}{where} it {one.reason}."
        for player in result.players
        for one in player.forfeits
    )


def _totals(result: MatchResult | TournamentResult) -> str:
    lines = []
    if result.folder:
        is_whole = result.state == "finished"
        share = "" if is_whole else f" at {result.games:,} of {result.game_limit:,} games"
        lines.append(f"The {result.kind} in {result.folder} is {result.state}{share}.")
    if result.games:
        distinct = f"{'' if result.distinct_is_exact else 'about '}{result.distinct_games:,}"
        lines.append(
            f"{result.games:,} games of {result.game}, {distinct} distinct, in "
            f"{result.seconds:.2f} s ({result.games / result.seconds:,.0f} games/s)."
        )
        lines.append(f"Digest {result.digest}")
    if not result.is_reproducible:
        lines.append("A player thinks for a set time, so these games cannot be repeated exactly.")
    return "\n".join(lines)


def _counts(player: PlayerResult) -> tuple[str, ...]:
    counts = (f"{count:,}" for count in (player.wins, player.draws, player.losses))
    return *counts, percent(player.score, player.score_error)


def _rating(player: RatedPlayer) -> str:
    return f"{'* ' if player.unbounded else ''}{_with_error(player.elo, player.elo_error)}"


def _lead(player: RatedPlayer, next_best: RatedPlayer | None) -> str:
    if next_best is None or player.lead_error is None:
        return ""
    return _with_error(player.elo - next_best.elo, player.lead_error)


def _with_error(elo: float, error: float) -> str:
    return f"{elo:+z.1f} ± {max(error, 0.1):.1f}"
