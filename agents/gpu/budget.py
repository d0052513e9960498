"""Keeping launches short: a GPU that also drives a screen is reset if one lasts for seconds."""


class LaunchBudget:
    """The operations that one launch may take. Windows resets a GPU that is busy for 2 s."""

    _SHORT_SECONDS, _LONG_SECONDS = 0.1, 0.4
    # Fewer work items than this leave a GPU partly idle, and end no sooner.
    _FULL_ITEMS = 4096

    def __init__(self, operations: int = 1 << 32) -> None:
        self.operations = operations

    def items(self, step_cost: int) -> int:
        return self.operations // step_cost

    def steps(self, step_cost: int, items: int) -> int:
        return max(1, min(self.operations // (step_cost * max(items, self._FULL_ITEMS)), 1 << 30))

    def observe(self, seconds: float, was_cut_short: bool) -> None:
        if seconds > self._LONG_SECONDS:
            self.operations = max(1, int(self.operations * 2 * self._SHORT_SECONDS / seconds))
        elif seconds < self._SHORT_SECONDS and was_cut_short:
            self.operations *= 2
