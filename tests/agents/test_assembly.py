"""The network kernels' machine code works on whole vector registers."""

import platform
import re

import numba
import numpy as np
import pytest
from numba.core.registry import cpu_target

from ludogen.agents.learning import adam, backprop
from ludogen.agents.learning.training_plan import Plan
from ludogen.agents.networks.sparse import simd as sparse
from ludogen.agents.networks.tree import simd
from ludogen.games.core.jit_compiler import Kernel

GENOMES, ROWS, WORDS = numba.int16[:, :, ::1], numba.int16[:, ::1], numba.int64[::1]
FLOATS, NUMBER = numba.float32[:, ::1], numba.int64
TASKS = numba.typeof(adam._Tasks(1, 1, 1, np.zeros(1, int)))
INDEX = numba.int32[:, ::1], numba.int32[:, ::1], numba.int32[::1]
STATE = numba.float32[:, :, ::1]
PLAN = numba.types.NamedTuple((GENOMES, FLOATS, NUMBER, *INDEX, STATE), Plan)
SCRATCH = numba.typeof(backprop.Scratch(*(np.zeros(1, kind) for kind in ("f4", "f4", "u2"))))

# Each kernel, the types that it is called with, and its width in 32-bit lanes.
KERNELS = {
    "tree": (simd.run_block, (ROWS, NUMBER, ROWS, ROWS, ROWS), simd.WIDE // 2),
    "sparse": (
        sparse.evaluate_sparse,
        (GENOMES, NUMBER, WORDS, ROWS, numba.int32[::1], ROWS),
        sparse.LANES,
    ),
    "learning": (
        adam._take_steps,
        (TASKS, NUMBER, PLAN, NUMBER, STATE, FLOATS, FLOATS, SCRATCH),
        backprop.WIDTH,
    ),
}


def vector_registers():
    """A pattern for the name of this processor's widest, and the 32-bit lanes in one."""
    if platform.machine().lower() in ("arm64", "aarch64"):
        return r"v\d+\.4s|\.4s", 4
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    if "+avx512f" in features:
        return r"%[yz]mm", 16
    return (r"%ymm", 8) if "+avx2" in features else (r"%xmm", 4)


def assembly_of(function, types):
    """Machine code from the cache cannot be inspected, so this makes it again from the parts."""
    fresh = Kernel(function.py_func, function.targetoptions)
    fresh.parts = function.parts
    fresh.compile(types)
    return fresh.inspect_asm(types)


def vector_instructions(assembly, operation):
    register, _ = vector_registers()
    lines = re.findall(rf"^\s*v?p?{operation}.*$", assembly, re.MULTILINE)
    return [line for line in lines if re.search(register, line)]


@pytest.mark.parametrize("name", KERNELS)
def test_kernel_is_vectorised(name):
    function, types, lanes = KERNELS[name]
    assembly, registers = assembly_of(function, types), lanes // vector_registers()[1]
    for operation in ("add", "(?:mul|madd|mla)", "s?max"):
        assert len(vector_instructions(assembly, operation)) >= registers, operation


def test_scalar_code_would_not_pass():
    assembly = assembly_of(sparse.squash, (NUMBER,))
    assert "mul" in assembly
    assert not vector_instructions(assembly, "(?:mul|madd|mla)")
