"""How figures and commands are written for people, in the terminal and on the dashboard."""

import math
import os
import shlex


def command_line(*words: str) -> str:
    """Return a command to paste, which starts the way that the user started this one."""
    return f"{os.environ.get('LUDOGEN_COMMAND', 'ludogen')} {shlex.join(words)}"


def percent(score: float, error: float) -> str:
    """Write a score from 0 to 1 and its error, as in `63.4% ± 0.9`.

    An interval that would pass 0 or 100% stops there, as in `99.5% (98.6 to 100)`.
    """
    error = max(error, 0.001)
    if error <= score <= 1 - error:
        return f"{score:.1%} ± {100 * error:.1f}"
    low, high = (round(100 * min(1, max(0, end)), 1) for end in (score - error, score + error))
    return f"{score:.1%} ({low:g} to {high:g})"


def describe_score(
    score: float, error: float | None = None, has_payoffs: bool = True, sign: str = ""
) -> str:
    """Write a mean payoff to the digits that its error supports, or else a share in percent."""
    if not has_payoffs:
        return f"{score:.1%}" if error is None else percent(score, error)
    size = error or abs(score) / 100 or 1
    digits = min(6, max(0, 1 - math.floor(math.log10(size))))
    return f"{score:{sign}z,.{digits}f}" + ("" if error is None else f" ± {error:,.{digits}f}")


def describe_elo(elo: float, error: float, unbounded: str | None, digits: int = 1) -> str:
    """Write an Elo and its interval. An open interval is given by the one end that it has."""
    error = max(error, 10**-digits)
    interval = {
        None: f"± {error:.{digits}f}",
        "above": f"(at least {elo - error:+z.{digits}f})",
        "below": f"(at most {elo + error:+z.{digits}f})",
        "both": "(no limit either way)",
    }
    return f"{elo:+z.{digits}f} {interval[unbounded]}"
