"""Memory and logs of a long run, sampled every minute.

Generations are a twentieth of the default's length, so an hour has as many jobs and transactions as
a far longer run. This process is the driver.
"""

import argparse
import contextlib
import statistics
import tempfile
import threading
from collections import Counter
from pathlib import Path

import psutil

from ludogen.cluster import api
from ludogen.cluster.session.capacity import Capacity

SHORT_GENERATIONS = {"play.positions": 40_000, "learning.rounds": 1, "strength.games": 1000}
ROLES = {
    "ray::Coordinator": "coordinator",
    "ray::GameActor": "game actors",
    "ray::GpuActor": "GPU actor",
    "ray::Server": "brain shards",
}
MB = 1e6


def sample(run: Path) -> Counter[str]:
    """Megabytes. A process counts for the memory that it shares with no other."""
    import ray
    from ray._private import internal_api

    sizes = Counter({"driver": psutil.Process().memory_full_info().uss})
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error, IndexError):
            role = ROLES.get(process.cmdline()[0].partition(".")[0].strip(), "Ray's processes")
            sizes[role] += process.memory_full_info().uss
    state = internal_api.get_state_from_address(ray.get_runtime_context().gcs_address)
    sizes["object store"] = internal_api.get_memory_info_reply(
        state
    ).store_stats.object_store_bytes_used
    logs = Path(ray._private.worker._global_node.get_logs_dir_path())
    sizes["Ray's logs"] = sum(file.stat().st_size for file in logs.rglob("*") if file.is_file())
    sizes["run.log"] = (run / "run.log").stat().st_size
    sizes["run.sqlite"] = sum(file.stat().st_size for file in run.glob("run.sqlite*"))
    return Counter({name: size / MB for name, size in sizes.items()})


def report(samples: list[Counter[str]]) -> None:
    sixth = max(1, len(samples) // 6)
    print(f"\nMedian MB in each {sixth} samples")
    for name in samples[-1]:
        spans = (samples[start : start + sixth] for start in range(0, 6 * sixth, sixth))
        medians = [statistics.median(one[name] for one in span) for span in spans if span]
        print(f"{name:<16}", *(f"{median:8.1f}" for median in medians))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    minutes, samples, ended = parser.parse_args().minutes, [], threading.Event()

    def watch(run: Path) -> None:
        while not ended.wait(minutes - 0.1) and len(samples) < 60:
            samples.append(sample(run))
            print(
                len(samples), {name: round(mb, 1) for name, mb in samples[-1].items()}, flush=True
            )

    workers = min(2, Capacity.here().actors)
    with tempfile.TemporaryDirectory() as folder, api.connect(workers=workers):
        watcher = threading.Thread(target=watch, args=(Path(folder),))
        watcher.start()
        try:
            run = api.evolve(out=folder, minutes=minutes, settings=SHORT_GENERATIONS)
        finally:
            ended.set()
            watcher.join()
    report(samples)
    print(f"{run.generation:,} generations, {run.games:,} games")


if __name__ == "__main__":
    main()
