"""A tree of moves with their statistics, and the choice among a node's children by UCT.

A node stands for the moves that lead to it, and holds no position. So one tree serves every deal of
the hidden cards, and a child counts how often its move was on offer.
"""

import math

from ludogen.agents.search.leaves import WIN
from ludogen.games.core.bits import highest_bit
from ludogen.games.core.jit import Array, inline
from ludogen.games.rng import below

# The fields of a node. TOTAL sums its mover's rewards, each within `WIN`. PROOF is 1 or -1 once
# that seat is known to win or lose by this move. Node 0 is the root, and so also means none.
MOVE, FIRST_CHILD, SIBLING, VISITS, OFFERS, TOTAL, PROOF = range(7)
NODE_FIELDS = 7
# The root has no move, and uses the field for the number of nodes.
SIZE = MOVE
_SURE = 1e30


@inline
def clear(nodes: Array) -> None:
    nodes[0, :] = 0
    nodes[0, SIZE] = 1


@inline
def child_for(nodes: Array, parent: int, move: int, before: int) -> int:
    """The child with this move, added if need be, or 0 for lack of room. It may follow `before`."""
    child = nodes[before, SIBLING] if before else nodes[parent, FIRST_CHILD]
    if child and nodes[child, MOVE] == move:
        return child
    last, child = 0, nodes[parent, FIRST_CHILD]
    while child and nodes[child, MOVE] != move:
        last, child = child, nodes[child, SIBLING]
    return child or _add(nodes, parent, move, last)


@inline
def _add(nodes: Array, parent: int, move: int, last: int) -> int:
    child = nodes[0, SIZE]
    if child == len(nodes):
        return 0
    nodes[0, SIZE] += 1
    nodes[child, :] = 0
    nodes[child, MOVE] = move
    nodes[last if last else parent, SIBLING if last else FIRST_CHILD] = child
    return child


@inline
def select(nodes: Array, parent: int, legal: Array, exploration: float, key: int) -> int:
    """The most promising child, if there is room for all. Untried moves come first, by lot."""
    best, most, child = 0, -2 * _SURE, 0
    for index, move in enumerate(legal):
        child = child_for(nodes, parent, move, child)
        if child == 0:
            return 0
        nodes[child, OFFERS] += 1
        promise = _promise(nodes[child], exploration, below(key, index, 1 << 20))
        if promise > most:
            best, most = child, promise
    return best


@inline
def _promise(node: Array, exploration: float, lot: int) -> float:
    if node[PROOF]:
        return _SURE * node[PROOF]
    if node[VISITS] == 0:
        return 1e9 + lot
    share = 1 / node[VISITS]
    return node[TOTAL] * share * (1 / WIN) + exploration * math.sqrt(_log(node[OFFERS]) * share)


@inline
def _log(count: int) -> float:
    """The natural one, from operations that every processor rounds alike."""
    power = highest_bit(count)
    ratio = (count - (1 << power)) / (count + (1 << power))
    return power * 0.6931471805599453 + ratio * (2 + 0.7 * ratio * ratio)


@inline
def proof_among_children(nodes: Array, parent: int) -> int:
    """For their mover: 1 if any wins, -1 if all lose, and otherwise 0."""
    proof, child = -1, nodes[parent, FIRST_CHILD]
    while child:
        proof, child = max(proof, nodes[child, PROOF]), nodes[child, SIBLING]
    return proof


@inline
def favourite(nodes: Array, parent: int) -> int:
    """The child that is proved best or was visited most, if any was."""
    best, child = 0, nodes[parent, FIRST_CHILD]
    while child:
        rank, to_beat = nodes[child], nodes[best]
        is_better = (rank[PROOF], rank[VISITS]) > (to_beat[PROOF], to_beat[VISITS])
        if rank[VISITS] and (best == 0 or is_better):
            best = child
        child = rank[SIBLING]
    return best
