"""Values and services that all of a run's jobs can reach: `Workers.share` and `keep` on Ray."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray

from ludogen.agents.workers import ServiceLostError
from ludogen.cluster.session.ray_errors import plain
from ludogen.games.core.errors import LudogenError


@dataclass(frozen=True)
class Shared:
    """A handle to a value in Ray's object store, of which each node holds one copy."""

    reference: Any

    def get(self) -> Any:
        return ray.get(self.reference)


def share(value: Any) -> Shared:
    """Put a value in the object store, and return a handle that jobs can carry."""
    return Shared(ray.put(value))


class Server:
    """The actor that holds a service's object, and calls its methods by name."""

    def __init__(self, factory: Callable[[], object]) -> None:
        self._served = factory()

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self._served, method)(*arguments)


class RayService:
    """A `Service` whose actor starts at the first call, and again at the first after a loss."""

    def __init__(
        self,
        name: str,
        factory: Callable[[], object],
        options: Callable[[], dict[str, Any]],
        on_loss: Callable[[str], None],
    ) -> None:
        self._name, self._factory, self._options, self._on_loss = name, factory, options, on_loss
        self._actor: Any = None
        self._lives = 0
        self.figures: dict[str, float] = {}

    def submit(self, method: str, *arguments: Any) -> "_Answer":
        """Start a call of one of the object's methods. The answer's `get` waits for the result."""
        if self._actor is None:
            self._lives += 1
            name = self._name if self._lives == 1 else f"{self._name}.{self._lives}"
            server = ray.remote(Server).options(name=name, **self._options())
            self._actor = server.remote(self._factory)
        return _Answer(self, self._actor, self._actor.call.remote(method, *arguments))

    def close(self) -> None:
        """End the actor, if there is one."""
        if self._actor is not None:
            ray.kill(self._actor)
            self._actor = None

    def note_loss(self, actor: Any) -> ServiceLostError:
        """Report that an actor has died, once only, and return the error for its callers."""
        if actor is self._actor:
            self.close()
            self._on_loss(self._name)
        return ServiceLostError(self._name)


@dataclass(frozen=True)
class _Answer:
    service: RayService
    actor: Any
    reference: Any

    def get(self) -> Any:
        try:
            return ray.get(self.reference)
        except ray.exceptions.RayTaskError as error:
            raise error.cause if isinstance(error.cause, LudogenError) else error from None
        except ray.exceptions.RayError as error:
            if getattr(error, "actor_init_failed", False):
                raise LudogenError(f"A service could not start: {plain(error)}") from None
            raise self.service.note_loss(self.actor) from None
