"""Where games are played. None of this changes a result."""

import os
from typing import Literal, Self

import psutil
from pydantic import Field

from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options

Device = Literal["auto", "cpu", "opencl"]


class Placement(Options):
    """Where games are played. None of this changes a result, and a run does not store it."""

    address: str | None = Field(
        None, description="auto, or local for an embedded Ray. Only --address can name another."
    )
    workers: int | None = Field(
        None, ge=1, le=100_000, description="Game actors; by default, one for each core."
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

    def cluster_address(self) -> str | None:
        """The address to connect to, or `None` for an embedded Ray."""
        address = (self.address or os.environ.get("RAY_ADDRESS", "")).strip()
        return None if address in ("", "local") else address

    def pinned(self) -> Self:
        """For another process, whose `RAY_ADDRESS` may differ."""
        return self.but(address=self.cluster_address() or "local")

    def check_fits_this_machine(self) -> None:
        """Each is a process of a few hundred megabytes, so a typo could sink a machine."""
        most = max(8, 4 * (psutil.cpu_count() or 1))
        for what, count in (("workers", self.workers), ("shards", self.shards)):
            if (count or 0) > most:
                raise InputError(f"This machine can take {most} {what} at most, not {count}.")
