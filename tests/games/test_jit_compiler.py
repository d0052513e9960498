"""What numba does for a function by itself must also work when it is linked in as a part."""

import os
import subprocess
import sys

import pytest

from ludogen.games import inline, kernel
from ludogen.games.core.jit_cache import CACHE_VARIABLE


@kernel
def factorial(number):
    return 1 if number < 2 else number * factorial(number - 1)


@kernel
def is_even(number):
    return True if number == 0 else is_odd(number - 1)


@kernel
def is_odd(number):
    return False if number == 0 else is_even(number - 1)


@inline
def halve(number, divisor=2):
    print("halving", number)
    if number % divisor:
        raise ValueError("odd")
    return number // divisor


def test_kernels_may_call_themselves_and_each_other():
    assert kernel(lambda number: factorial(5) + factorial(number))(3) == 126
    assert kernel(lambda number: is_even(number))(10)
    assert is_odd(7) and not is_odd(8)


def test_a_helper_prints_raises_and_has_defaults_whoever_calls_it(capsys):
    for function in (kernel(lambda number: halve(number)), halve):
        assert function(6) == 3
        with pytest.raises(ValueError, match="odd"):
            function(7)
        assert capsys.readouterr().out == "halving 6\nhalving 7\n"


AT_ONCE = """
from numba.core import event
from ludogen.games.rng import below
print(flush=True)
input()
with event.install_recorder("numba:compile") as compiles:
    print(below(1, 2, 1000), bool(compiles.buffer))
"""


def test_of_two_processes_that_need_a_kernel_at_once_only_one_compiles_it(tmp_path):
    variables = os.environ | {CACHE_VARIABLE: str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    both = [subprocess.Popen([sys.executable, "-c", AT_ONCE], env=variables, **pipes) for _ in "ab"]
    for process in both:
        process.stdout.readline()
    for process in both:
        print(file=process.stdin, flush=True)
    numbers, compiled = zip(*(process.communicate()[0].split() for process in both), strict=True)
    assert numbers[0] == numbers[1]
    assert sorted(compiled) == ["False", "True"]
