"""What every public function gains on its way out of the package."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from ludogen.cluster.api.notebook.progress import showing_progress
from ludogen.cluster.api.notebook.tables import showing_tables
from ludogen.cluster.api.objects import taking_objects


def publishing(find: Callable[[str], Any]) -> Callable[[str], Any]:
    """For the package's `__getattr__`."""

    @cache
    def published(name: str) -> Any:
        found = find(name)
        if not inspect.isfunction(found):
            return found
        function = showing_tables(showing_progress(taking_objects(found)))
        # So that it can be sent to another process by its name.
        function.__module__ = str(__package__)
        return function

    return published
