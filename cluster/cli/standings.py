"""The results of matches and tournaments as text."""

from ludogen.cluster.cli.output import columns, describe, percent
from ludogen.cluster.store.results import (
    GauntletResult,
    MatchResult,
    PlayerResult,
    RatedPlayer,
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


@describe.register
def _describe_contest(result: MatchResult | TournamentResult) -> str:
    if not result.games:
        parts = []
    elif isinstance(result, MatchResult):
        parts = _match_parts(result)
    else:
        parts = _tournament_parts(result)
    warnings = "\n".join(f"Warning: {one}" for one in result.warnings)
    figures, forfeits = [*parts, _efforts(result)], _forfeits(result)
    middle = [forfeits, *figures] if result.decided_by_forfeits else [*figures, forfeits]
    return "\n\n".join(filter(None, [warnings, *middle, _totals(result), result.error]))


def describe_elo(elo: float, error: float, unbounded: str | None, digits: int = 1) -> str:
    """An open interval is told by the one end that it has."""
    error = max(error, 10**-digits)
    interval = {
        None: f"± {error:.{digits}f}",
        "above": f"(over {elo - error:+z.{digits}f})",
        "below": f"(under {elo + error:+z.{digits}f})",
        "both": "(open)",
    }
    return f"{elo:+z.{digits}f} {interval[unbounded]}"


def describe_test(test: SprtReport, llr: float, verdict: str) -> str:
    bounds = f"LLR {llr:z.2f}, with bounds {test.lower:.2f} and {test.upper:.2f}."
    return f"{bounds} {_VERDICTS[verdict].format(test)} normalised Elo."


def _match_parts(result: MatchResult) -> list[str]:
    rows, lines = [(one.name, *_counts(one)) for one in result.players], []
    if result.pairs and result.elo is not None and result.elo_error:
        lead = "Counting forfeits as losses, Elo" if result.decided_by_forfeits else "Elo"
        lines.append(
            f"{lead} {describe_elo(result.elo, result.elo_error, result.unbounded)} for "
            f"{result.players[0].name}, from pairs {', '.join(map(str, result.pairs))}. "
            "Intervals are 95%."
        )
    if result.sprt and result.llr is not None and result.verdict:
        lines.append(describe_test(result.sprt, result.llr, result.verdict))
    table = columns([("player", *_titles(result)), *rows])
    return [table, "\n".join([*lines, *_judged_by(result)])]


def _tournament_parts(result: TournamentResult) -> list[str]:
    players = result.players
    rows = [
        (rank, one.name, _rating(one), _lead(one, next_best), *_counts(one))
        for rank, (one, next_best) in enumerate(zip(players, [*players[1:], None], strict=True), 1)
    ]
    notes = ["Intervals are 95%. Elo is from the players' mean, and the lead is over the next."]
    if any(one.unbounded and one.has_played for one in players):
        notes.append("Some took no point from others, so nothing limits how far behind they are.")
    standings = columns([("", "player", "Elo", "lead", *_titles(result)), *rows], left=(1,))
    notes += _judged_by(result)
    return [standings, "\n".join(notes), _gauntlet(result), _cross_table(result)]


def _judged_by(result: MatchResult | TournamentResult) -> list[str]:
    if result.judge is None:
        return []
    return [f"Elo rests on the scores without luck, as {result.judge} judged the rolls."]


def _gauntlet(result: TournamentResult) -> str:
    if not result.gauntlet:
        return ""
    if len(result.gauntlet) > _LONGEST_GAUNTLET:
        return "The challengers' results are too many to print: see --results or --json."
    rows = [
        (
            one.challenger,
            one.opponent,
            describe_elo(one.elo, one.elo_error, one.unbounded),
            *_scores(one),
        )
        for one in result.gauntlet
    ]
    adjusted = "without luck" * (result.gauntlet[0].adjusted_score is not None)
    return columns([("challenger", "against", "Elo", "score", adjusted), *rows], left=(0, 1))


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


def _titles(result: MatchResult | TournamentResult) -> tuple[str, ...]:
    return "wins", "draws", "losses", "score", "without luck" * (result.judge is not None)


def _counts(player: PlayerResult) -> tuple[str, ...]:
    counts = (f"{count:,}" for count in (player.wins, player.draws, player.losses))
    return *counts, *(_scores(player) if player.has_played else (_NOTHING, ""))


def _scores(one: PlayerResult | GauntletResult) -> tuple[str, str]:
    score, error = one.adjusted_score, one.adjusted_error
    adjusted = "" if score is None or error is None else percent(score, error)
    return percent(one.score, one.score_error), adjusted


def _rating(player: RatedPlayer) -> str:
    if not player.has_played:
        return _NOTHING
    return describe_elo(player.elo, player.elo_error, player.unbounded)


def _lead(player: RatedPlayer, next_best: RatedPlayer | None) -> str:
    if next_best is None or player.lead_error is None or not next_best.has_played:
        return ""
    return describe_elo(player.elo - next_best.elo, player.lead_error, player.lead_unbounded)
