"""Stored runs for the dashboard's tests and benchmark."""

import contextlib
import sqlite3

import local_runs

from ludogen.cluster.store.codec import pack, pack_checked, unpack_checked
from ludogen.cluster.store.folder import RunFolder

RATED = (7, 333, 901)
"""The only generations of a long run that have a point on its own Elo curve."""


def long_run(folder, generations):
    """A real generation, followed by made-up ones in which one new champion descends from the last.

    It can be read like any run, though not resumed.
    """
    local_runs.evolve(folder, generations=1)
    with contextlib.closing(sqlite3.connect(RunFolder(folder).database)) as store, store:
        ((first, ranking),) = store.execute("SELECT champion, ranking FROM generations, rankings")
        (_, *points), *others = unpack_checked(ranking)
        numbers = range(2, generations + 1)
        ids = {1: first} | {number: 1000 + number for number in numbers}
        best = {number: 0.6 - 0.3 / number**0.3 + number * 7919 % 97 / 5000 for number in numbers}
        rows = {
            "generations": [
                (n, 50 * n, best[n], best[n] - 0.1, 0.5, ids[n], n, "0") for n in numbers
            ],
            "rankings": [(n, pack_checked([(ids[n], *points), *others])) for n in numbers],
            "individuals": [
                (ids[n], n, "mutated", pack([ids[n - 1]]), first, n - 1, None, pack([]))
                for n in numbers
            ],
            "strengths": [(n, "simple", 10_000, best[n] - 0.05, 0.01) for n in numbers],
            "ratings": [(n, n / 2, 1, 1, 0, 1, "gaining") for n in RATED if n <= generations],
        }
        for table, values in rows.items():
            marks = ",".join("?" * len(values[0]))
            store.executemany(f"INSERT INTO {table} VALUES ({marks})", values)
    return folder
