"""Tree networks on the CPU: one program runs across many positions, each in a SIMD lane.

Lanes have 16 bits, and widen only for curves and division. The curves are integer polynomials,
since a table would need a gather, which is slow on every processor. `reference.py` defines the
operations, and `network.cl` repeats them for OpenCL.
"""

import numpy as np

from ludogen.agents.networks import lanes
from ludogen.agents.networks.lanes import Lanes, aligned, load, store, width, zeros
from ludogen.agents.networks.tree.program import CELL, FACTOR, FIRST_BINARY, FROM, OFFSET, OPCODE
from ludogen.games import FULL_SCALE, Array, inline, kernel

WIDE, NARROW = 128, 32

# A source is clamped to this before a large weight. No product then leaves 16 bits, and the result
# is the same, since such a product is past the full scale either way.
_SAFE_SOURCE = 13_000

_IDENTITY, _SINE, _LOG, _SQUARE, _ROOT, _TANGENT, _NEGATE = range(7)
_AVERAGE, _DIVIDE, _SUBTRACT, _MULTIPLY, _MAX, _MIN, _PARABOLOID = range(7)


def cells_for(cells: int) -> Array:
    """Return [cell, lane]: scratch space for `run_block`, for a program with so many cells."""
    return aligned(np.zeros((cells + 1, WIDE), np.int16), np.int16)


@kernel
def evaluate_trees(
    code: Array, programs: Array, networks: Array, features: Array, cells: Array, outputs: Array
) -> None:
    """Write each position's outputs, running neighbours with the same network as one block."""
    start = 0
    while start < len(networks):
        stop = start + 1
        while stop < min(start + WIDE, len(networks)) and networks[stop] == networks[start]:
            stop += 1
        first, last, neurons = programs[networks[start]]
        run_block(code[first:last], neurons, features[start:stop], cells, outputs[start:stop])
        start = stop


@kernel
def run_block(code: Array, neurons: int, features: Array, cells: Array, outputs: Array) -> None:
    """Run up to `WIDE` positions through one network, in the narrowest lanes that hold them."""
    for index in range(features.shape[1]):
        for lane in range(len(features)):
            cells[index, lane] = features[lane, index]
    if len(features) > NARROW:
        _run(code, neurons, cells, zeros(WIDE), zeros(NARROW))
    elif len(features) > 1:
        _run(code, neurons, cells, zeros(NARROW), zeros(NARROW))
    else:
        _run(code, neurons, cells, zeros(1), zeros(1))
    for index in range(outputs.shape[1]):
        for lane in range(len(outputs)):
            outputs[lane, index] = cells[neurons - outputs.shape[1] + index, lane]


@inline
def _run(code: Array, neurons: int, cells: Array, like: Lanes, piece: Lanes) -> None:
    value = lanes.in_16_bits(like)
    for index in range(len(code)):
        opcode, cell = code[index, OPCODE], WIDE * code[index, CELL]
        if opcode < FIRST_BINARY:
            store(cells, cell, value)
            source = load(cells, WIDE * code[index, FROM], value)
            value = _weighted(source, code[index, OFFSET], code[index, FACTOR])
            value = _unary(opcode, value, cells, piece)
        else:
            value = _binary(opcode - FIRST_BINARY, cell, value, cells, piece)
    store(cells, WIDE * (neurons - 1), value)


@inline
def _weighted(source: Lanes, offset: int, factor: int) -> Lanes:
    """`_clamp((source + offset) * factor >> 12)`, without leaving 16 bits."""
    source = source + offset
    if (FULL_SCALE + abs(offset)) * abs(factor) >= 1 << 27:
        source = min(max(source, -_SAFE_SOURCE), _SAFE_SOURCE)
    whole = factor + 2048 >> 12
    return _clamp(source * whole + lanes.high_half(source, 16 * (factor - 4096 * whole)))


@inline
def _clamp(x: Lanes) -> Lanes:
    return min(max(x, -FULL_SCALE), FULL_SCALE)


@inline
def _unary(operation: int, x: Lanes, cells: Array, piece: Lanes) -> Lanes:
    if operation == _IDENTITY:
        return x
    if operation == _NEGATE:
        return 0 - x
    if operation == _SQUARE:
        return min(_times(x, x), FULL_SCALE)
    spare = _put_aside(x, cells)
    for start in range(spare, spare + width(x), width(piece)):
        store(cells, start, _curve(operation, load(cells, start, piece)))
    return load(cells, spare, x)


@inline
def _put_aside(x: Lanes, cells: Array) -> int:
    """Store lanes in the last cell, and return its start: widened, they overflow the registers."""
    spare = WIDE * (len(cells) - 1)
    store(cells, spare, x)
    return spare


@inline
def _times(a: Lanes, b: Lanes) -> Lanes:
    """`a * b >> 13`, without leaving 16 bits."""
    whole = b + 4096 >> 13
    return a * whole + lanes.high_half(a, 8 * (b - 8192 * whole))


@inline
def _curve(operation: int, x: Lanes) -> Lanes:
    if operation == _SINE:
        arch = (x * (FULL_SCALE - abs(x)) >> 8) * 6711 >> 16
        return _clamp(arch * (50790 + (abs(arch) * 1510 >> 10)) >> 16)
    if operation == _LOG:
        chord = (lanes.float_bits(abs(x) + 1) >> 11) - (127 << 12)
        part = chord & 4095
        logarithm = chord + ((part * (4096 - part) >> 12) * 355 >> 10)
        return lanes.with_sign_of(logarithm * 12040 >> 16, x)
    if operation == _ROOT:
        return lanes.with_sign_of(lanes.whole_root(abs(x) * 1024) * 25 >> 3, x)
    square = x * x >> 12
    return x * (51557 + ((26371 + (square * 29940 >> 16)) * square >> 16)) >> 16


@inline
def _binary(operation: int, cell: int, b: Lanes, cells: Array, piece: Lanes) -> Lanes:
    if operation == _AVERAGE:
        return (load(cells, cell, b) + b) >> 1
    if operation == _SUBTRACT:
        return _clamp(load(cells, cell, b) - b)
    if operation == _MULTIPLY:
        return _clamp(_times(load(cells, cell, b), b))
    if operation == _MAX:
        return max(load(cells, cell, b), b)
    if operation == _MIN:
        return min(load(cells, cell, b), b)
    spare = _put_aside(b, cells)
    for lane in range(0, width(b), width(piece)):
        left, right = load(cells, cell + lane, piece), load(cells, spare + lane, piece)
        store(cells, spare + lane, _ratio(operation, left, right))
    return load(cells, spare, b)


@inline
def _ratio(operation: int, a: Lanes, b: Lanes) -> Lanes:
    if operation == _DIVIDE:
        return _clamp(lanes.quotient(a * 1000, lanes.unless_zero(b, 1000)))
    difference = a - b if operation == _PARABOLOID else b - a
    return lanes.over_constant(difference * (a + b), FULL_SCALE)
