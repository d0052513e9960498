"""Where games are played. None of this changes a result."""

import os
from typing import Literal, Self

from pydantic import Field, model_validator

from ludogen.cluster.session.capacity import Capacity
from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options

Device = Literal["auto", "cpu", "opencl"]


class Placement(Options):
    """Where games are played. None of this changes a result, and a run does not store it."""

    address: str | None = Field(
        None, description="auto, or local for an embedded Ray. Only --address can name another."
    )
    workers: int | None = Field(
        None,
        ge=0,
        le=100_000,
        description="Game actors: one for each core, or 0 to do without Ray.",
    )
    device: Device = Field("auto", description="Where networks are evaluated.")
    shards: int | None = Field(
        None, ge=1, le=256, description="Actors that hold a brain; by default 2, or 1 for 32 cores."
    )

    @classmethod
    def given(
        cls, address: str | None, workers: int | None, device: str | None, shards: int | None = None
    ) -> Self:
        values = {"address": address, "workers": workers, "device": device or "auto"}
        return cls.checked({**values, "shards": shards}, "Bad option")

    @model_validator(mode="after")
    def _check_needs_ray(self) -> Self:
        if self.workers == 0 and (self.address or "local").strip() not in ("", "local"):
            raise InputError("--workers 0 plays in this process. Leave out that or --address.")
        return self

    @property
    def host_address(self) -> str | None:
        """For `open_host`. With no workers, `RAY_ADDRESS` does not count."""
        return "local" if self.workers == 0 else self.address

    def cluster_address(self) -> str | None:
        """The address to connect to, or `None` for an embedded Ray."""
        address = (self.host_address or os.environ.get("RAY_ADDRESS", "")).strip()
        return None if address in ("", "local") else address

    def pinned(self) -> Self:
        """For another process, whose `RAY_ADDRESS` may differ."""
        return self.but(address=self.cluster_address() or "local")

    def check_fits_this_machine(self) -> None:
        """Each is a process of a few hundred megabytes, so a typo could sink a machine."""
        most = max(8, 4 * Capacity.here().actors)
        for what, count in (("workers", self.workers), ("shards", self.shards)):
            if (count or 0) > most:
                raise InputError(f"This machine can take {most} {what} at most, not {count}.")
