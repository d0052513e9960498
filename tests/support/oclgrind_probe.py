"""A program for Oclgrind to watch: every kernel, or with `faulty` one that it must object to."""

import sys
from functools import partial

import numpy as np
import pyopencl as cl
from pyopencl import characterize

from ludogen.agents.arena.outcomes import Log
from ludogen.agents.arena.play import Context
from ludogen.agents.gpu import opencl, training
from ludogen.agents.gpu.ewn import launcher as launching
from ludogen.agents.gpu.speed import Pairing, named, sparse_team, tree_team
from ludogen.agents.learning import training_plan
from ludogen.agents.learning.self_play import Style, lone_schedule, play_self
from ludogen.agents.learning.training import Crew
from ludogen.agents.networks.architecture import Sample
from ludogen.agents.networks.registry import ARCHITECTURES
from ludogen.agents.networks.tree import reference
from ludogen.agents.networks.tree.architecture import compile_genomes
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.networks.tree.variation import random_genome
from ludogen.games.ewn import Ewn
from ludogen.games.rng import Stream

TREE_KINDS = ("value", "policy")
FAULTY = """
__kernel void faulty(__global int *out, __global const int *unset) {
    out[0] = get_global_id(0);
    if (get_global_id(0) == 0 && unset[0]) out[1] = 1;
}
"""


class ExactBuffers(opencl.OpenClEvaluator):
    """A kept buffer would hide a read beyond the size that was asked for, or of an unset value."""

    def buffer(self, name, size):
        if size:
            self._buffers[name] = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)
        return super().buffer(name, size)


def run_faulty(device):
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, FAULTY).build(cache_dir=False), "faulty")
    buffers = [cl.Buffer(context, cl.mem_flags.READ_WRITE, 8) for _ in range(2)]
    kernel.set_args(*buffers)
    cl.enqueue_nd_range_kernel(queue, kernel, (2,), (1,))
    queue.finish()


def trees_match_the_reference(evaluator):
    shapes = [Shape((5, 6, 4, 3), (30, 16, 8)), Shape((5, 3), (7,))]
    genomes = [random_genome(shapes[index % 2], Stream(index)) for index in range(4)]
    networks = Stream("networks").integers(len(genomes), 100)
    features = (Stream("features").integers(20_001, 500) - 10_000).astype(np.int16).reshape(100, 5)
    outputs = evaluator.evaluate(compile_genomes(genomes), networks, features)
    pairs = zip(networks, features.tolist(), strict=True)
    return outputs.tolist() == [reference.evaluate(genomes[network], row) for network, row in pairs]


def sample_matches_the_reference(kind, sample, evaluator):
    bank, networks, features = sample
    few = Sample(bank, networks[::16], features[::16])
    return evaluator.evaluate(*few).tolist() == kind.expected(few)


def networks_match_their_references(device):
    # Oclgrind shadows every byte. This is also too little for the trees, which take two launches.
    opencl._SCRATCH_BYTES = 5000
    evaluator = ExactBuffers(device)
    kinds = ARCHITECTURES.values()
    samples_match = all(
        sample_matches_the_reference(kind, sample, evaluator)
        for kind in kinds
        for sample in kind.samples()
    )
    return samples_match and trees_match_the_reference(evaluator)


def whole_games_match_the_cpu(device):
    # Oclgrind is slow, so the groups are small, and games last for several launches.
    opencl.GROUP_SIZE, launching._TEAM = 4, 2
    launcher, summaries = launching.Launcher(ExactBuffers(device)), []
    launcher.budget.steps = lambda step_cost, items: 9
    for variant, spec in (("black-hole", "simple"), ("backward-capture", "mc:rollouts=2")):
        game = Ewn(variant=variant)
        value, policy = (tree_team(game, (*game.feature_sets,), kind, 20) for kind in TREE_KINDS)
        sparse = sparse_team(game, 32, patterns=("blocks", "lines5"))
        tables = [(named(game, spec), policy), (sparse, named(game, "random"))]
        for players, games in zip([*tables, (value, policy)], (5, 2, 1), strict=True):
            table = Pairing(game, players)
            played = [table.play(games, on, Log()) for on in (Context.on(launcher), Context())]
            summaries.append([outcomes.summary().tolist() for outcomes in played])
    network, style = sparse_team(game, second=32), Style(0.2, 0.5, 1, removes_luck=True)
    lesson = partial(play_self, network.architecture, network, style, lone_schedule(game, 1, 10, 0))
    summaries.append([lesson(on).tolist() for on in (Context.on(launcher), Context())])
    return launcher.launches > len(summaries) and all(ours == theirs for ours, theirs in summaries)


def training_matches_the_cpu(device):
    # Oclgrind is slow, so a batch has only three examples, in two parts.
    opencl.GROUP_SIZE, training_plan._SMALLEST_PART = 8, 2
    training.sample_lesson = partial(training.sample_lesson, batch=3)
    # Making the trainer checks a network with two layers.
    trainer = training.DeviceTrainer(ExactBuffers(device))
    lesson = training.sample_lesson(32, second=0)
    return trainer.learn(lesson).equals(Crew().learn(*lesson))


def recording(make):
    kept = []
    return lambda *arguments, **options: kept.append(make(*arguments, **options)) or kept[-1]


if __name__ == "__main__":
    # pyopencl asks every device a question of NVIDIA's, which Oclgrind would report.
    characterize.nv_compute_capability = lambda device: None
    # Oclgrind gives a new buffer the place of a freed one, with its record of what was unset.
    cl.Buffer = recording(cl.Buffer)
    (device,) = (device for platform in cl.get_platforms() for device in platform.get_devices())
    runs = {
        "faulty": run_faulty,
        "networks": networks_match_their_references,
        "training": training_matches_the_cpu,
        "games": whole_games_match_the_cpu,
    }
    print(device.name, runs[sys.argv[1]](device), sep="\n")
