"""A program for Oclgrind to watch: both kernels, or with `faulty` one that it must object to."""

import sys

import numpy as np
import pyopencl as cl
from pyopencl import characterize

from ludogen.agents.evolution.variation import random_genome
from ludogen.agents.networks import opencl, reference
from ludogen.agents.networks.genome import Shape
from ludogen.agents.networks.program import compile_genomes
from ludogen.agents.networks.sample import samples
from ludogen.games.rng import Stream

FAULTY = """
__kernel void faulty(__global int *out, __global const int *unset) {
    out[0] = get_global_id(0);
    if (get_global_id(0) == 0 && unset[0]) out[1] = 1;
}
"""


def run_faulty(device):
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, FAULTY).build(cache_dir=False), "faulty")
    buffers = [cl.Buffer(context, cl.mem_flags.READ_WRITE, 8) for _ in range(2)]
    kernel.set_args(*buffers)
    cl.enqueue_nd_range_kernel(queue, kernel, (2,), (1,))
    queue.finish()


def trees_match_the_reference(device):
    # Oclgrind shadows every byte. This is also too little for the batch, which takes two launches.
    opencl._SCRATCH_BYTES = 5000
    shapes = [Shape((5, 6, 4, 3), (30, 16, 8)), Shape((5, 3), (7,))]
    genomes = [random_genome(shapes[index % 2], Stream(index)) for index in range(4)]
    networks = Stream("networks").integers(len(genomes), 100)
    features = (Stream("features").integers(20_001, 500) - 10_000).astype(np.int16).reshape(100, 5)
    outputs = opencl.OpenClEvaluator(device).evaluate(compile_genomes(genomes), networks, features)
    pairs = zip(networks, features.tolist(), strict=True)
    return outputs.tolist() == [reference.evaluate(genomes[one], row) for one, row in pairs]


def sparse_networks_match_the_reference(device):
    bank, networks, features = samples()[1]
    networks, features = networks[::8], features[::8]
    outputs = opencl.OpenClEvaluator(device).evaluate(bank, networks, features)
    pairs = zip(bank.weights[networks], features.tolist(), strict=True)
    expected = [[reference.evaluate_sparse(genome, row[1 : 1 + row[0]])] for genome, row in pairs]
    return outputs.tolist() == expected


def both_match(device):
    return trees_match_the_reference(device) and sparse_networks_match_the_reference(device)


if __name__ == "__main__":
    # pyopencl asks every device a question of NVIDIA's, which Oclgrind would report.
    characterize.nv_compute_capability = lambda device: None
    (device,) = (device for platform in cl.get_platforms() for device in platform.get_devices())
    run = run_faulty if sys.argv[1:] == ["faulty"] else both_match
    print(device.name, run(device), sep="\n")
