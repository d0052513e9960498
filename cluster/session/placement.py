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
        None,
        description="auto joins this machine's Ray cluster, and local starts a private Ray. "
        "Other addresses must be given with --address.",
    )
    workers: int | None = Field(
        None,
        ge=0,
        le=100_000,
        description="How many game actors play, by default one a core. 0 plays without Ray.",
    )
    device: Device = Field(
        "auto", description="Where networks run. auto takes the faster of the CPU and OpenCL."
    )
    shards: int | None = Field(
        None,
        ge=1,
        le=256,
        description="How many actors hold a brain: by default one for 32 cores, and at least 2.",
    )

    @classmethod
    def given(
        cls, address: str | None, workers: int | None, device: str | None, shards: int | None = None
    ) -> Self:
        """Check a command's flags or a function's keywords, where `None` means the default."""
        values = {"address": address, "workers": workers, "device": device or "auto"}
        return cls.checked({**values, "shards": shards}, "Bad option")

    @model_validator(mode="after")
    def _check_needs_ray(self) -> Self:
        if self.workers == 0 and (self.address or "local").strip() not in ("", "local"):
            raise InputError("--workers 0 plays in this process. Leave out that or --address.")
        return self

    @property
    def host_address(self) -> str | None:
        """The address to give `open_host`. With no workers, `RAY_ADDRESS` is ignored."""
        return "local" if self.workers == 0 else self.address

    def cluster_address(self) -> str | None:
        """Return the address to connect to, or `None` for an embedded Ray."""
        address = (self.host_address or os.environ.get("RAY_ADDRESS", "")).strip()
        return None if address in ("", "local") else address

    def pinned(self) -> Self:
        """Return a copy that names its address, for a process whose `RAY_ADDRESS` may differ."""
        return self.but(address=self.cluster_address() or "local")

    def check_fits_this_machine(self) -> None:
        """Refuse far too many workers or shards, since each takes a few hundred megabytes."""
        most = max(8, 4 * Capacity.here().actors)
        for what, count in (("workers", self.workers), ("shards", self.shards)):
            if (count or 0) > most:
                raise InputError(f"This machine can take {most} {what} at most, not {count}.")
