"""Training on an OpenCL device, with the same bits as on the CPU."""

from pathlib import Path
from typing import Any

import numpy as np

from ludogen.agents.gpu.devices import check_agreement
from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.learning import adam, backprop, training_plan
from ludogen.agents.learning.replay_buffer import FACTS
from ludogen.agents.learning.training import Crew, Learned, Lesson
from ludogen.agents.learning.training_plan import Plan
from ludogen.agents.networks.sparse.genome import (
    BLOCK,
    EXTRA_ROWS,
    MAX_HIDDEN,
    SECOND_UNITS,
    random_sparse_genome,
)
from ludogen.games import FULL_SCALE, Array
from ludogen.games.rng import Stream

_ADAM_INDICES = (
    "WEIGHTS SQUARES MEAN MOMENTUM "
    "OLD_SQUARE NEW_SQUARE KEPT_WEIGHT PUSH KEPT_MOMENTUM KEPT_SQUARE TO_MEAN"
)


class DeviceTrainer:
    """Takes lessons on a device that `has_exact_floats`. Use it from one thread at a time.

    Making one raises `DeviceError` unless the device matches the CPU on a sample.
    """

    def __init__(self, device: OpenClEvaluator) -> None:
        self._device = device
        self._kernels, self._group_size = device.build(_source(), exact_floats=True)
        lesson = sample_lesson()
        check_agreement(device.name, self.learn(lesson).equals(Crew().learn(*lesson)))

    def learn(self, lesson: Lesson) -> Learned:
        """Take the lesson's steps. Its own state is left as it is."""
        state, after = self._device.write("state", lesson.state), np.empty_like(lesson.state)
        errors = [self._take(lesson, plan, state) for plan in lesson.plans]
        self._device.read("state", after)
        return Learned(after, np.concatenate(errors))

    def _take(self, lesson: Lesson, plan: Plan, state: Any) -> Array:
        """Queue three launches for each step of a plan, and return the errors."""
        device, second, (_, rows, hidden) = self._device, lesson.second, lesson.state.shape
        (steps, batch, columns), other_rows = plan.examples.shape, EXTRA_ROWS + second
        errors, part_rows = np.empty(steps * batch, np.float32), -(-batch // plan.part) * other_rows
        terms = device.buffer("terms", 4 * (batch + part_rows) * hidden)
        # The first kernel leaves these for the second.
        activations = [
            device.buffer("units", 4 * batch * hidden),
            device.buffer("tops", 4 * batch * (2 * second + 1)),
        ]
        for_examples = [
            batch,
            rows - other_rows,
            hidden,
            second,
            state,
            terms,
            *activations,
            columns,
        ]
        for_examples += [
            device.write("examples", plan.examples),
            device.write("targets", plan.targets),
            device.buffer("errors", errors.nbytes),
        ]
        for_parts = [batch, plan.part, hidden, second, terms, *activations]
        for_rows = [steps, rows, hidden, state, terms, device.write("visits", plan.visits)]
        for_rows += device.write("numbers", plan.terms), device.write("factors", plan.factors)
        for step, (start, stop) in enumerate(plan.spans.tolist()):
            self._queue("find_example_terms", batch * self._group_size, step, *for_examples)
            self._queue("find_part_terms", part_rows * hidden, *for_parts)
            items = (stop - start) * hidden
            last = self._queue("visit_rows", items, step, start, stop - 1, *for_rows)
        device.wait(last)
        device.read("errors", errors)
        return errors

    def _queue(self, name: str, items: int, *arguments: Any) -> Any:
        return self._device.enqueue(self._kernels[name], items, self._group_size, arguments)


def sample_examples(count: int, facts: int, active: int) -> Array:
    """Return random examples, each with `active` true facts, of which the first are commonest."""
    stream = Stream("sample", facts)
    targets = stream.integers(2 * FULL_SCALE, 2 * count).reshape(count, 2) - FULL_SCALE
    numbers = stream.integers(facts, count * active).reshape(count, active) ** 2 // facts
    return np.column_stack([targets, np.full(count, active), numbers]).astype(np.int16)


def sample_state(facts: int, hidden: int = BLOCK, second: int = SECOND_UNITS) -> Array:
    """Return the optimiser's state for a network whose weights are all random."""
    stream = Stream("sample")
    genome = random_sparse_genome(facts, hidden, stream, second)
    genome[-1] = stream.bell(FULL_SCALE // 16, hidden)
    return adam.state_of(genome)


def sample_lesson(hidden: int = BLOCK, second: int = SECOND_UNITS, batch: int = 34) -> Lesson:
    """Return a lesson of two steps. By default a batch has two parts, and leaves some rows out."""
    state, examples = sample_state(batch, hidden, second), sample_examples(2 * batch, batch, 2)
    settings = adam.OptimiserSettings(batch, rate=0.01, decay=0.1, blend=0.5, smoothing=9)
    plan = adam.plan_for(examples, state.shape[1], second, 5, settings)
    return Lesson(adam.working_state(state), second, [plan])


def _source() -> str:
    whole = {name: getattr(adam, name) for name in _ADAM_INDICES.split()}
    whole |= {name: getattr(training_plan, name) for name in ("ROW", "FIRST_TERM", "GAP")}
    whole |= {"FACTORS": len(adam.FACTORS), "FACTS": FACTS, "WIDTH": backprop.WIDTH}
    whole |= {"MAX_HIDDEN": MAX_HIDDEN, "SECOND_UNITS": SECOND_UNITS}
    floats = {name: getattr(adam, name) for name in ("BETA", "EPSILON", "TINY", "LARGEST")}
    floats |= {"ONE_MINUS_BETA": 1 - adam.BETA, "TWO_THIRDS": 2 / 3}
    # In hexadecimal, no compiler can round a number in its own way.
    values = whole | {name: f"{float(np.float32(value)).hex()}f" for name, value in floats.items()}
    macros = [f"#define {name} {value}" for name, value in values.items()]
    return "\n".join([*macros, Path(__file__).with_suffix(".cl").read_text(encoding="utf-8")])
