"""A playtest's figures in words and tables, for the terminal, its page and the dashboard alike."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from ludogen.agents.playtests.figures import FirstMove, SeatScores, VariantResult
from ludogen.agents.playtests.sizing import limit_of
from ludogen.agents.stats.elo import Z_95
from ludogen.agents.stats.seatings import ORDINALS
from ludogen.cluster.store.wording import describe_score

# Games repeat too much when they are worth less than this share of their number.
_FEW_DISTINCT = 0.25
# A game is called fair only if no seat's score has a larger error than this.
_NARROW = 0.08
_MANY_DRAWS, _EARLY = 0.5, 0.25
_MOVES_AT_EACH_END = 4
_MOST_OPTIMAL_MOVES = 10
# A seat that wins by force is called favoured from this score on, however wide its interval is.
_PLAINLY_AHEAD = 0.75
# The top seat was picked for its high score, so its errors are widened by this factor in a test.
_WIDENING_OF_TOP_SEAT = 1.3
# A difference below this is the rounding of floats.
_ROUNDING = 1e-9
# A search that tries each legal move fewer times than this is called a beginner.
_WEAK_TRIES_A_MOVE = 10


@dataclass(frozen=True)
class Table:
    """A table of text. Its first row is the header."""

    title: str
    rows: tuple[tuple[str, ...], ...]


Seats = VariantResult | SeatScores


def measures(result: Seats) -> tuple[Sequence[float], Sequence[float]]:
    """Return what each seat plays for, which is its payoff or else its score, and the errors."""
    if result.seat_payoffs and result.seat_payoff_errors:
        return result.seat_payoffs, result.seat_payoff_errors
    return result.seat_scores, result.seat_errors


def findings_of(variant: VariantResult, is_shared: bool) -> tuple[str, ...]:
    """Return what a designer should know of one variant, the most important first."""
    if not variant.games:
        return ()
    return (
        *_balance(variant),
        *(_payoff(variant) if is_shared else _fairness(variant)),
        *_exact_value(variant),
        *_caveats(variant, is_shared),
        *_endings(variant),
        *_play(variant),
        *_leads(variant),
        *_openings(variant),
        *_depth(variant),
    )


def comparison(variants: Sequence[VariantResult], is_shared: bool) -> tuple[str, ...]:
    """Return the findings that compare several variants."""
    played = [variant for variant in variants if variant.games]
    if len(played) < 2:
        return ()
    about_length = _compared_lengths(played)
    if is_shared:
        means = [f"{own.game} pays {_seat(own, 0)}" for own in played]
        return f"Of the variants, {_listed(means)}.", about_length
    fairest, *others = sorted(played, key=lambda variant: _lead(variant)[0])
    sentences = [f"The fairest variant is {fairest.game}, where {_best_seat(fairest)}."]
    close = [own.game for own in others if not _differ(_lead(own), _lead(fairest))]
    if close:
        sentences.append(f"These games cannot tell it from {_listed(close)}.")
    if others[-1].game not in close:
        sentences.append(f"The least fair is {others[-1].game}, where {_best_seat(others[-1])}.")
    return (*sentences, about_length)


def tables_of(variants: Sequence[VariantResult], is_shared: bool) -> dict[int | None, list[Table]]:
    """Return the tables of each variant that has games, by its number.

    Under `None` is the one that has them all side by side.
    """
    if not (played := {index: own for index, own in enumerate(variants) if own.games}):
        return {}
    overview = tuple(_side_by_side([*played.values()], is_shared))
    tables: dict[int | None, list[Table]] = {None: [Table("Figures, with 95% intervals", overview)]}
    for index, variant in played.items():
        seats = range(1 if is_shared else len(variant.seat_scores))
        header = ("player", *(_seat_name(seat, is_shared) for seat in seats), "games")
        rows = [
            (own.player, *(_seat(own, seat) for seat in seats), f"{own.games:,}")
            for own in variant.strengths
        ]
        tables[index] = [Table("Each strength against itself", (header, *rows))]
        if moves := variant.first_moves:
            if len(moves) > 2 * _MOVES_AT_EACH_END:
                moves = (*moves[:_MOVES_AT_EACH_END], *moves[-_MOVES_AT_EACH_END:])
            tables[index].append(
                Table("The best and worst first moves", _move_rows(variant, moves))
            )
    return tables


# Sentences.


def _compared_lengths(variants: Sequence[VariantResult]) -> str:
    shortest, *_, longest = sorted(variants, key=lambda variant: variant.mean_length or 0)
    low, high = ((own.mean_length or 0, own.mean_length_error or 0) for own in (shortest, longest))
    if not _differ(low, high):
        return f"Games last about {(low[0] + high[0]) / 2:,.0f} turns in every variant."
    return (
        f"Games are shortest in {shortest.game}, at {low[0]:,.1f} turns, "
        f"and longest in {longest.game}, at {high[0]:,.1f}."
    )


def _caveats(variant: VariantResult, is_shared: bool) -> Iterator[str]:
    if variant.forfeited_games:
        yield f"The player forfeited {variant.forfeited_games:,} games, which distorts the figures."
    if variant.effective_games < _FEW_DISTINCT * variant.games:
        yield (
            f"Only {variant.distinct_games:,} of the {variant.games:,} games differ, so the "
            f"intervals count them as {variant.effective_games:,.0f}."
        )
    key, limit = limit_of(variant.player) or ("", 0)
    advice = "To find out, train a champion with --minutes, or name a player that thinks longer."
    last = variant.doublings[-1] if variant.doublings else None
    if variant.exact is not None:
        return
    if key == "simulations" and limit < _WEAK_TRIES_A_MOVE * (variant.choices or 0):
        weakness = f"With {limit:,.0f} simulations a move, these players are beginners"
        yield f"{weakness}, and experts may get quite other results. {advice}"
    elif last and last.gain > last.gain_error and _favoured(variant) is None and not is_shared:
        yield f"These players still gain by thinking, so experts may find it less fair. {advice}"


def _balance(variant: VariantResult) -> Iterator[str]:
    if balance := variant.balance:
        values = ", ".join(f"{name}={value}" for name, value in balance.values.items())
        if _favoured(variant) is not None:
            verdict = "do not find it fair"
        else:
            verdict = "confirm it" if _is_precise(variant) else "are too few to confirm it"
        yield (
            f"Of {len(balance.trials)} settings that were tried, the fairest is {values}. "
            f"{variant.games:,} fresh games {verdict}."
        )
        ends = [name for name, value in balance.values.items() if value in balance.ranges[name]]
        if ends and _favoured(variant) is not None:
            yield f"Try a wider range for {_listed(ends)}, whose best value is at its end."


def _payoff(variant: VariantResult) -> Iterator[str]:
    weakest = variant.strengths[0]
    rest = f", where {weakest.player} earns {_seat(weakest, 0)}" if variant.strengths[1:] else ""
    yield f"The player earns {_seat(variant, 0)} a game{rest}."


def _fairness(variant: VariantResult) -> Iterator[str]:
    favoured, best = _favoured(variant), _best_seat(variant)
    if favoured is not None:
        yield f"The game favours the {ORDINALS[favoured]} seat: {_best_seat(variant, 'it')}."
    elif _is_precise(variant):
        yield f"At this strength, the game looks fair: {best}."
    else:
        yield f"These games are too few to show an advantage for any seat: {best}."
    if len(variant.strengths) > 1:
        weakest, top = variant.strengths[0], _top_seat(variant)
        at_random, at_best = (
            (own.seat_scores[top], _WIDENING_OF_TOP_SEAT * own.seat_errors[top])
            for own in (weakest, variant)
        )
        if not variant.seat_payoffs and _differ(at_random, at_best):
            yield (
                f"The balance shifts with skill: the {ORDINALS[top]} seat scores "
                f"{_seat(weakest, top)} in random play, and {_seat(variant, top)} at full strength."
            )


def _exact_value(variant: VariantResult) -> Iterator[str]:
    if (exact := variant.exact) is None:
        return
    if variant.seat_payoffs:
        outcome = f"the first seat's mean payoff is {exact:.6g}"
    elif _has_no_chance(variant) or exact in (0, 1):
        outcome = ("the second seat wins", "it is a draw", "the first seat wins")[round(2 * exact)]
    else:
        outcome = f"the first seat scores {exact:.2%}"
    yield f"The game is small enough to solve: with perfect play, {outcome}."


def _endings(variant: VariantResult) -> Iterator[str]:
    if variant.draws:
        remark = ", which is a lot" if variant.draws >= _MANY_DRAWS else ""
        yield f"Draws end {_percent(variant.draws, variant.draws_error)} of the games{remark}."
    if variant.cut_off:
        share = _percent(variant.cut_off, variant.cut_off_error)
        yield f"The limit on length cuts off {share} of the games, before the rules end them."


def _play(variant: VariantResult) -> Iterator[str]:
    yield (
        f"A game lasts {_number(variant.mean_length, variant.mean_length_error)} turns. "
        f"A turn has {variant.choices:,.1f} moves to choose from, "
        f"and {variant.forced:.0%} of the turns are forced."
    )
    if variant.margin is not None:
        yield f"The winner finishes {_number(variant.margin, variant.margin_error)} ahead."


def _leads(variant: VariantResult) -> Iterator[str]:
    if variant.decided is not None:
        remark = ", which is early" if variant.decided < _EARLY else ""
        yield (
            f"The lead changes {variant.lead_changes:.1f} times a game. The winner takes it for "
            f"good after {variant.decided:.0%} of the turns{remark}."
        )


def _openings(variant: VariantResult) -> Iterator[str]:
    if len(moves := variant.first_moves) < 2:
        return
    best, worst = moves[0], moves[-1]
    if len(exact := {own.move: own.exact for own in moves if own.exact is not None}) == len(moves):
        optimal = [move for move in exact if exact[best.move] - exact[move] < _ROUNDING]
        if len(optimal) == len(moves):
            yield "With perfect play, all first moves are equally good."
        else:
            verb = "keeps" if len(optimal) == 1 else "keep"
            lead_in = ", such as" if len(optimal) > _MOST_OPTIMAL_MOVES else ":"
            names = _listed(optimal[:_MOST_OPTIMAL_MOVES])
            count = f"{len(optimal)} of the {len(moves)} first moves"
            yield f"{count} {verb} that value{lead_in} {names}."
        return
    # The two ends of many noisy scores are far apart by chance alone, so the bar rises with them.
    bar = _bonferroni(math.comb(len(moves), 2))
    ends = [f"{move.move} at {_measure(variant)(move.score, move.error)}" for move in (best, worst)]
    if best.score - worst.score > bar * math.hypot(best.error, worst.error):
        yield f"The best first move is {ends[0]}, and the worst is {ends[1]}."
    else:
        yield f"No first move is clearly better than another, from {ends[0]} down to {ends[1]}."


def _depth(variant: VariantResult) -> Iterator[str]:
    gain, error = variant.doubling_gain, variant.doubling_gain_error
    if gain is not None and error is not None:
        unit = "in payoff" if variant.seat_payoffs else "Elo"
        verdict = "Thinking pays" if gain > error else "Thinking longer shows no sure gain"
        yield f"{verdict}: each doubling is worth {_number(gain, error)} {unit}."
    if _has_no_chance(variant):
        yield "The game has no luck."
    elif variant.luck is not None:
        share = _percent(variant.luck, variant.luck_error)
        yield f"Between equal players, luck explains at least {share} of how the results vary."


# Comparing seats.


def _top_seat(result: Seats) -> int:
    means = measures(result)[0]
    return means.index(max(means))


def _lead(result: Seats) -> tuple[float, float]:
    """Return by how much the best seat beats the mean of the seats, and the error of that."""
    means, errors = measures(result)
    return max(means) - sum(means) / len(means), errors[_top_seat(result)]


def _favoured(variant: VariantResult) -> int | None:
    """Return the best seat if any seat is surely off the mean, or else `None`."""
    # A solved game needs no narrow interval, if the players get the result that it should have.
    if not variant.seat_payoffs and variant.exact in (0, 1):
        winner = 0 if variant.exact else 1
        if variant.seat_scores[winner] >= _PLAINLY_AHEAD:
            return winner
    means, errors = measures(variant)
    bar, mean = _bonferroni(len(means) if len(means) > 2 else 1), sum(means) / len(means)
    pairs = zip(means, errors, strict=True)
    is_off = any(abs(own - mean) > bar * error + _ROUNDING for own, error in pairs)
    return _top_seat(variant) if is_off else None


def _is_precise(variant: VariantResult) -> bool:
    """Return whether the games are enough to call a variant fair, if they favour no seat."""
    is_proven = not variant.seat_payoffs and variant.seat_scores[0] == variant.exact == 1 / 2
    return is_proven or max(variant.seat_errors) <= _NARROW


def _has_no_chance(variant: VariantResult) -> bool:
    """Return whether a game is without dice and deals. Only then is its luck exactly known."""
    return variant.luck == 0 == variant.luck_error


def _bonferroni(tests: int) -> float:
    """Return the factor that widens a 95% interval, so that it holds for so many tests at once."""
    return NormalDist().inv_cdf(1 - 0.025 / tests) / Z_95


def _differ(first: tuple[float, float], second: tuple[float, float]) -> bool:
    return abs(first[0] - second[0]) > math.hypot(first[1], second[1])


def _best_seat(result: Seats, subject: str | None = None) -> str:
    top, verb = _top_seat(result), "earns" if result.seat_payoffs else "scores"
    best = f"{subject or f'the {ORDINALS[top]} seat'} {verb} {_seat(result, top)}"
    means = measures(result)[0]
    if len(means) == 2 and not result.seat_payoffs:
        return best
    last = len(means) - 1 - means[::-1].index(min(means))
    return f"{best}, and the {ORDINALS[last]} {_seat(result, last)}"


# Tables.


def _side_by_side(variants: Sequence[VariantResult], is_shared: bool) -> Iterator[tuple[str, ...]]:
    yield ("", *(own.game.partition(":")[2] or own.game for own in variants))
    for seat in range(1 if is_shared else max(len(own.seat_scores) for own in variants)):
        cells = (_seat(own, seat) if seat < len(own.seat_scores) else "" for own in variants)
        yield (_seat_name(seat, is_shared), *cells)
    unit = "payoff" if variants[0].seat_payoffs else "Elo"
    figures = {
        **({} if is_shared else {"draws": ("draws", _percent)}),
        "cut off": ("cut_off", _percent),
        "turns": ("mean_length", _number),
        "winning margin": ("margin", _number),
        "choices a turn": ("choices", _number),
        "forced turns": ("forced", _percent),
        "lead changes": ("lead_changes", _number),
        "decided after": ("decided", _percent),
        f"{unit} a doubling": ("doubling_gain", _number),
        "luck": ("luck", _percent),
    }
    for title, (name, write) in figures.items():
        pairs = [(getattr(own, name), getattr(own, f"{name}_error")) for own in variants]
        if any(value is not None for value, _ in pairs):
            yield (title, *(write(*pair) for pair in pairs))
    if any(own.exact is not None for own in variants):
        yield ("first seat, perfect play", *(_measure(own)(own.exact, None) for own in variants))
    yield ("games (distinct)", *(f"{own.games:,} ({own.distinct_games:,})" for own in variants))


def _move_rows(variant: VariantResult, moves: Sequence[FirstMove]) -> tuple[tuple[str, ...], ...]:
    write, is_solved = _measure(variant), any(move.exact is not None for move in moves)
    rows = [("move", "payoff" if variant.seat_payoffs else "score", "games", "perfect play")]
    rows += [
        (move.move, write(move.score, move.error), f"{move.games:,}", write(move.exact, None))
        for move in moves
    ]
    return tuple(row if is_solved else row[:-1] for row in rows)


# Numbers and words.


def _seat_name(seat: int, is_shared: bool) -> str:
    return "payoff" if is_shared else f"{ORDINALS[seat]} seat"


def _seat(result: Seats, seat: int) -> str:
    means, errors = measures(result)
    return _measure(result)(means[seat], errors[seat])


def _measure(result: Seats) -> Callable[[float | None, float | None], str]:
    return _number if result.seat_payoffs else _percent


def _percent(share: float | None, error: float | None) -> str:
    if share is None:
        return ""
    return describe_score(share, error if error and error > _ROUNDING else None, has_payoffs=False)


def _number(value: float | None, error: float | None) -> str:
    if value is None:
        return ""
    return describe_score(value, error) if error and error > _ROUNDING else f"{value:z,.6g}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
