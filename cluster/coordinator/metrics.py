"""Publishing a stored run's figures, to its folder and as Ray metrics."""

import contextlib
import functools
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ray
from ray.util.metrics import Gauge

from ludogen.cluster.pool.nodes import Node
from ludogen.cluster.pool.pool import Pool
from ludogen.cluster.session import ray_internals
from ludogen.cluster.store.figures import ClusterFigures, NodeFigures, write_figures
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import open_run

_SECONDS = 2
_SAMPLES = 6
_GPU_SECONDS = 1


@contextlib.contextmanager
def monitoring(pool: Pool, folder: Path) -> Iterator[None]:
    """Publish the pool's figures every two seconds during the block, and once more after it."""
    monitor, ended = _Monitor(pool, RunFolder(folder)), threading.Event()

    def watch() -> None:
        while not ended.wait(_SECONDS):
            monitor.publish()

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
    monitor.publish()


class _Rates:
    """Turns running totals into rates a second, over the last few samples."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, dict[str, float]]] = deque(maxlen=_SAMPLES)

    def after(self, totals: dict[str, Any]) -> Counter[str]:
        self._samples.append((time.monotonic(), totals))
        (then, before), now = self._samples[0], self._samples[-1][0]
        grown = {name: max(0, totals[name] - before.get(name, 0)) for name in totals}
        return Counter({name: grown[name] / (now - then) for name in grown if now > then})


class _Monitor:
    def __init__(self, pool: Pool, folder: RunFolder) -> None:
        self._pool, self._folder = pool, folder
        self._pool_rates, self._game_rates = _Rates(), _Rates()
        self._gpu_rates: dict[str, _Rates] = {}
        self._gpu_calls: dict[str, Any] = {}
        self._games, self._games_per_second = -1, 0.0

    def publish(self) -> None:
        try:
            figures = self._figures()
            write_figures(self._folder, figures)
            _set_gauges(figures, str(self._folder.path))
        except Exception:
            # A failure to publish figures must not end the run.
            logging.getLogger("ludogen").debug("No figures", exc_info=True)

    def _figures(self) -> ClusterFigures:
        pool = self._pool
        counts, nodes = Counter(dict(pool.counts)), list(pool.node_list.nodes.values())
        rates = self._pool_rates.after({**counts, "cpu": time.process_time()})
        slots = [*pool.actors.idle, *pool.actors.busy, *pool.actors.parked]
        workers = Counter(slot.node for slot in slots)
        job_load, url = rates["job_milliseconds"] / 1000, ray_internals.dashboard_address()
        self._ask_gpus(nodes)
        return ClusterFigures(
            time=time.time(),
            nodes=[self._node_figures(node, workers[node.id]) for node in nodes],
            workers=workers.total(),
            cores_wanted=pool.demand.cores,
            games_per_second=self._speed(),
            jobs_per_second=rates["jobs"],
            job_seconds=job_load / (rates["jobs"] or 1),
            busy=min(1, job_load / (workers.total() or 1)),
            coordinator_load=rates["cpu"],
            late_jobs=counts["late_jobs"],
            restarts={
                "coordinator": counts["coordinator_restarts"],
                "game_actors": counts["worker_restarts"],
                "gpu_actors": sum(_restarts(node.gpu) for node in nodes if node.gpu),
                "services": counts["service_restarts"],
                "nodes": pool.node_list.lost,
            },
            services={name: dict(host.figures) for name, host in list(pool.services.items())},
            ray_dashboard=f"http://{url}" if url and pool.is_on_cluster else None,
        )

    def _speed(self) -> float:
        """Return games a second. The stored count moves in steps, so only changes are sampled."""
        with open_run(self._folder) as reader:
            games = reader.games()
        if games != self._games:
            self._games = games
            self._games_per_second = self._game_rates.after({"games": games})["games"]
        return self._games_per_second

    def _ask_gpus(self, nodes: list[Node]) -> None:
        """Ask each GPU actor for its counts, unless it still owes the last answer."""
        self._gpu_rates = {n.id: self._gpu_rates.get(n.id) or _Rates() for n in nodes if n.gpu}
        self._gpu_calls = {
            node.id: self._gpu_calls.get(node.id)
            or node.gpu.counts.options(max_task_retries=0).remote()
            for node in nodes
            if node.id in self._gpu_rates
        }
        if calls := list(self._gpu_calls.values()):
            ray.wait(calls, num_returns=len(calls), timeout=_GPU_SECONDS)

    def _node_figures(self, node: Node, workers: int) -> NodeFigures:
        figures = NodeFigures(
            name=node.name, state=node.state, cores=node.cores, workers=workers, device="CPU"
        )
        if node.id in self._gpu_calls and ray.wait([self._gpu_calls[node.id]], timeout=0)[0]:
            with contextlib.suppress(ray.exceptions.RayError):
                counts = ray.get(self._gpu_calls.pop(node.id))
                rates = self._gpu_rates[node.id].after(counts)
                if launches := rates["launches"]:
                    figures.launches_per_second = launches
                    figures.batch_size = rates["positions"] / launches
                    figures.device = ray.get(node.gpu.open.remote(), timeout=_GPU_SECONDS)
        return figures


def _restarts(actor: Any) -> int:
    return int(ray_internals.actor_record(actor).get("NumRestarts", 0))


def _set_gauges(figures: ClusterFigures, run: str) -> None:
    def put(prefix: str, values: dict[str, Any], **tags: str) -> None:
        for name, value in values.items():
            if isinstance(value, int | float) and name not in ("version", "time"):
                _gauge(f"ludogen_{prefix}{name}", ("run", *tags)).set(value, {"run": run, **tags})

    put("", {**dict(figures), "nodes": len(figures.nodes)})
    for node in figures.nodes:
        put("node_", dict(node), node=node.name, device=node.device)
    for part, count in figures.restarts.items():
        put("", {"restarts": count}, part=part)
    for name, values in figures.services.items():
        put("service_", values, service=name)


@functools.cache
def _gauge(name: str, tags: tuple[str, ...]) -> Any:
    return Gauge(name, name.replace("_", " "), tags)
