"""Genomes that a page has linked to. A live run may drop one before its link is clicked."""

import threading
from collections.abc import Collection, Iterable, Mapping

from cachetools import LRUCache

from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.reader import RunReader
from ludogen.games import Array
from ludogen.games.core.files import MEBIBYTE

GenomeKey = tuple[float, int]
"""A run's mark, and an id."""

_MOST_BYTES, _MOST_BYTES_AT_ONCE = 128 * MEBIBYTE, 16 * MEBIBYTE
_LEAST_BYTES = 16 << 10
"""What even a tiny genome counts for, which bounds their number."""


class RecentGenomes:
    def __init__(self, site: Site) -> None:
        self._genomes: LRUCache[tuple[str, GenomeKey], Array] = LRUCache(_MOST_BYTES, _size)
        self._lock = threading.Lock()

    def keys_of(self, run: str) -> set[GenomeKey]:
        with self._lock:
            return {key for name, key in self._genomes if name == run}

    def get(self, run: str, key: GenomeKey) -> Array | None:
        with self._lock:
            return self._genomes.get((run, key))

    def keep(self, run: str, genomes: Mapping[GenomeKey, Array]) -> None:
        with self._lock:
            self._genomes.update({(run, key): genome for key, genome in genomes.items()})


def mark_of(reader: RunReader) -> float:
    """The seconds of its first generation, which no other run that takes its folder will have."""
    return sum(report.seconds for report in reader.reports_at([1]))


def keys_in(reader: RunReader, ids: Iterable[int]) -> list[GenomeKey]:
    mark = mark_of(reader)
    return [(mark, id) for id in ids]


def read_genomes(reader: RunReader, keys: Collection[GenomeKey]) -> dict[GenomeKey, Array]:
    """The first of them, as far as one request may carry."""
    genomes, size = {}, 0
    for key in keys:
        if size < _MOST_BYTES_AT_ONCE:
            genomes[key] = reader.genome(key[1])
            size += genomes[key].nbytes
    return genomes


def _size(genome: Array) -> int:
    return min(_MOST_BYTES, max(_LEAST_BYTES, genome.nbytes))
