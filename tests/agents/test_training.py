"""Training gives the same bits on one core, on many and on a device, and skips rows faithfully."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from ludogen.agents.arena.play import Context
from ludogen.agents.gpu.training import DeviceTrainer, sample_examples, sample_state
from ludogen.agents.learning import adam
from ludogen.agents.learning.replay_buffer import drawn_from
from ludogen.agents.learning.training import Crew, train
from ludogen.agents.workers import LocalWorkers

# The facts, the units of the two layers, and the batch. The last network is too large for a cache.
SHAPES = [(50, 32, 0, 1), (300, 96, 0, 70), (300, 256, 32, 100), (2000, 128, 32, 33)]


def trained(shape, context, batches=70):
    facts, hidden, second, batch = shape
    state = LocalWorkers().share(sample_state(facts, hidden, second))
    settings = adam.OptimiserSettings(batch, rate=0.005, decay=0.1, blend=0.7, smoothing=50)
    draw = partial(drawn_from, [sample_examples(500, facts, active) for active in (0, 9)])
    done = train(state, second, 7, settings, draw, batches, 1, context)
    assert not np.array_equal(done.state, state.get()) or not batches
    return done.state.tobytes(), done.steps, done.loss


@pytest.mark.parametrize("shape", SHAPES)
def test_any_number_of_threads_gives_the_same_bits(shape):
    assert len({trained(shape, Context(cores=cores)) for cores in (1, 2, 5)}) == 1


@pytest.mark.parametrize("shape", SHAPES)
def test_a_device_gives_the_same_bits(shape, opencl):
    trainer = DeviceTrainer(opencl)
    device = SimpleNamespace(train=lambda lesson, on_cpu: trainer.learn(lesson()))
    assert trained(shape, Context(accelerator=device, cores=2)) == trained(shape, Context())


def test_a_round_without_batches_changes_nothing():
    assert trained(SHAPES[1], Context(cores=2), 0) == (sample_state(300, 96, 0).tobytes(), 7, 0)


def test_a_helper_takes_every_step_if_no_other_thread_comes():
    settings, state = adam.OptimiserSettings(70, 0.01, 0.1, 1, 9), sample_state(40)
    plan = adam.plan_for(sample_examples(210, 40, 3), state.shape[1], 32, 0, settings)
    steps = adam.Steps(alone := adam.working_state(state), 32, plan, threads=4)
    steps.take(3)
    np.testing.assert_array_equal(alone, Crew().learn(adam.working_state(state), 32, [plan]).state)


def test_skipping_untouched_rows_moves_the_weights_as_visiting_every_row_does():
    settings, examples = adam.OptimiserSettings(4, 0.0003, 0.5, 1, 9), sample_examples(128, 200, 3)
    state = sample_state(200)
    state[adam.SQUARES] = 1e-3

    def after(steps_a_plan):
        starts, rows = range(0, 32, steps_a_plan), state.shape[1]
        parts = zip(starts, np.split(examples, len(starts)), strict=True)
        plans = [adam.plan_for(part, rows, 32, 5000 + done, settings) for done, part in parts]
        learned = Crew().learn(adam.working_state(state), 32, plans).state
        return learned, sum(len(plan.visits) for plan in plans)

    # The first step of each plan visits every row.
    (skipping, few), (visiting, many) = after(32), after(1)
    assert 4 * few < many
    for layer in (adam.WEIGHTS, adam.SQUARES, adam.MOMENTUM):
        moved = visiting[layer, :200] - adam.working_state(state)[layer, :200]
        assert np.abs(skipping - visiting)[layer, :200].mean() < 0.01 * np.abs(moved).mean()
