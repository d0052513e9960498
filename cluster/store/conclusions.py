"""What a study or a tuning has shown, in the sentences that open its status and its page."""

from collections.abc import Sequence
from statistics import fmean

from ludogen.cluster.store.reports import TuningResult
from ludogen.cluster.store.study_results import StudyArm, StudyResult, lead_of
from ludogen.cluster.store.wording import describe_score


def conclusions_of_study(study: StudyResult) -> list[str]:
    """Say which arm leads, by how much and how surely, among each group that can be compared."""
    groups = study.comparable_arms()
    rivals = [arms for arms in groups if len(arms) > 1]
    if len(groups) == 1:
        return [*map(_lead_among, rivals)]
    apart = "Arms that differ in game, opponent or opening_plies cannot be compared."
    return [*(f"{measure_of(arms[0])}: {_lead_among(arms)}" for arms in rivals), apart]


def measure_of(arm: StudyArm) -> str:
    """Return a title for what an arm's strength measures."""
    return measure_title(*arm.measure, arm.interests)


def measure_title(game: str, opponent: str, opening_plies: int, interests: str | None) -> str:
    """Return a title that two scores share only if they can be compared."""
    title = f"In {game}" if interests == "shared" else f"Against {opponent}, in {game}"
    return f"{title}, after {opening_plies} random opening moves" if opening_plies else title


def _lead_among(arms: Sequence[StudyArm]) -> str:
    """Compare the best two arms. Only finished runs count, since they have spent the same."""
    finals = [(arm.name, [*arm.final_strengths().values()]) for arm in arms]
    ranked = sorted(
        (final for final in finals if final[1]),
        key=lambda final: -fmean(run.strength for run in final[1]),
    )
    if len(ranked) < 2:
        return "No arm leads until two have finished a run."
    (leader, best), (rival, second) = ranked[:2]
    lead, error = lead_of(best, second)
    if error is None:
        surety = "One seed cannot tell that from luck."
    elif lead > error:
        surety = "That is more than luck explains."
    else:
        surety = "That could be luck, and more seeds would tell."
    margin = _difference(lead, error, bool(arms[0].interests))
    if not lead:
        return f"{leader} and {rival} are level."
    return f"{leader} leads {rival}{', the next best,' * (len(ranked) > 2)} by {margin}. {surety}"


def conclusions_of_tuning(run: TuningResult) -> list[str]:
    """Say whether the tuned values beat the middle of their ranges, once that has been tested."""
    if run.gain is None or run.gain_error is None:
        return []
    if run.best == run.middle:
        return [f"The middle of the ranges, {run.middle}, stayed the best, so there is no gain."]
    if run.gain > run.gain_error:
        verdict = "The tuned values are better."
    elif run.gain < -run.gain_error:
        verdict = "The tuned values are worse."
    else:
        verdict = "These games show no sure gain."
    has_payoffs, scores = bool(run.interests), (run.best_score, run.middle_score)
    gain = _difference(run.gain, run.gain_error, has_payoffs, sign="+")
    best, middle = (describe_score(score or 0, None, has_payoffs) for score in scores)
    luck = f", without the luck that {run.judge} judged" if run.judge else ""
    return [
        f"{verdict} Gain: {gain} over {run.middle}.",
        f"The tuned values scored {best} and the middle ones {middle}, in "
        f"{run.test_games:,} fresh games{luck}.",
    ]


def _difference(value: float, error: float | None, has_payoffs: bool, sign: str = "") -> str:
    """Write the difference of two scores or mean payoffs, with any 95% interval."""
    confidence = "" if error is None else " (95%)"
    if has_payoffs:
        return f"{describe_score(value, error, sign=sign)} in mean payoff{confidence}"
    interval = "" if error is None else f" ± {max(100 * error, 0.1):.1f}"
    return f"{100 * value:{sign}z.1f}{interval} points{confidence}"
