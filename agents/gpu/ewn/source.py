"""The kernels' source. Their records, constants and tables are written out from Python's own."""

from pathlib import Path

import numpy as np

from ludogen.agents.gpu.ewn.packed import CONTESTANT, GAME, NOTE, Kind
from ludogen.agents.gpu.opencl import source_text
from ludogen.agents.learning.explorer import WHOLE
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.games.core.jit import Array
from ludogen.games.ewn import Ewn, features, rules as ewn

TREE_LANES = 8
"""A tree network values so many of a turn's moves at once, reading its program only once."""

_TABLES = {
    ewn: "STEP DISTANCE MOVABLE",
    features: "FACES FACE_COUNT ATTACKS URGENCY MIRRORS LEAN",
}
_CONSTANTS = {
    ewn: "NOBODY STONES GOAL CENTRE HOME GONE OFF_BOARD DIAGONAL FORWARD_DIRECTIONS ALL_DIRECTIONS",
    features: "MAX_ACTIVE FACTS_PER_CELL FIRST_DANGER BOARD POSITIONS MOVES SUMMARIES "
    "DERIVED_PER_SIDE",
}
_FILES = ("rules", "features", "players", "games")
_C_TYPES = {"uint64": "ulong", "int32": "int", "int16": "short"}


def rules_record(rules: ewn.EwnRules) -> Array:
    """A variant and the tables. These are not `__constant`, which a GPU reads slowly unless all
    the items of a group want the same entry."""
    values = {name.lower(): table for name, table in _named(_TABLES).items()} | rules._asdict()
    fields = [(name, np.int32, np.shape(value)) for name, value in values.items()]
    return np.array([tuple(values.values())], fields)


def whole_games_source(group_size: int) -> str:
    constants = _named(_CONSTANTS) | {kind.name: kind.value for kind in Kind}
    constants |= {"GROUP_SIZE": group_size, "MAX_MOVES": Ewn.max_moves, "WHOLE": WHOLE}
    constants["TREE_LANES"] = TREE_LANES
    rules = rules_record(Ewn().rules).dtype
    records = {"Rules": rules, "Game": GAME, "Contestant": CONTESTANT, "Note": NOTE}
    networks = (kind.opencl_files[0] for kind in (TreeArchitecture, SparseArchitecture))
    parts = [
        source_text("__private", TREE_LANES, networks),
        *(f"#define {name} ({value})" for name, value in constants.items()),
        *(_declaration(name, record) for name, record in records.items()),
        *(Path(__file__).with_name(f"{name}.cl").read_text(encoding="utf-8") for name in _FILES),
    ]
    return "\n".join(parts)


def _named(names: dict) -> dict:
    return {name: getattr(module, name) for module in names for name in names[module].split()}


def _declaration(name: str, record: np.dtype) -> str:
    lines = []
    for field in record.names or ():
        sizes = "".join(f"[{size}]" for size in record[field].shape)
        lines.append(f"    {_C_TYPES[record[field].base.name]} {field}{sizes};")
    return "\n".join(["typedef struct {", *lines, f"}} {name};"])
