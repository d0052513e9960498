"""Finding the syntax tree of a user's function, and saying where it stands in the way."""

import ast
import dis
import linecache
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

_texts = defaultdict[str, dict[str, None]](dict)
# Python chooses these instructions by what else is compiled at the same time.
_INCIDENTAL = {"PUSH_NULL", "EXTENDED_ARG", "NOP"}


class Obstacle(Exception):
    """Why a class, or one of its methods, is not compiled."""

    def __init__(self, place: str, problem: str, advice: str) -> None:
        super().__init__(f"{place}: {problem}. {advice}".strip())
        self.place, self.problem, self.advice = place, problem, advice


def place_of(code: CodeType, line: int | None = None) -> str:
    """Return a line of a function, by default its first, as in `game.py, line 7`."""
    return f"{code.co_filename}, line {line or code.co_firstlineno}"


def remember_source(file: str, text: str) -> None:
    """Note the text that was run under a file's name. On a worker there is no such file."""
    _texts[file][text] = None


def text_of(file: str) -> str:
    """Return the text of a file or a notebook's cell, or nothing if it cannot be found."""
    linecache.checkcache(file)
    return "".join(linecache.getlines(file))


def definition_of(code: CodeType) -> ast.FunctionDef | ast.Lambda:
    """Return the syntax tree from which Python made this code. Raises `Obstacle`."""
    file = code.co_filename
    for text in (*_texts.get(file, ()), text_of(file)):
        for node, made in _functions(text).get((code.co_name, code.co_firstlineno), ()):
            if _steps(made) == _steps(code):
                return node
    raise Obstacle(
        place_of(code),
        f"the source of {code.co_name} cannot be found, or has changed since Python read it",
        "Put the class in a file or a notebook, and load it again after an edit.",
    )


@lru_cache(maxsize=16)
def _functions(text: str) -> dict[tuple[str, int], list[tuple[Any, CodeType]]]:
    """Return the tree and the code of each function in a text, by its name and its first line."""
    try:
        tree = ast.parse(text)
        codes = [*_codes(compile(tree, "", "exec", dont_inherit=True))]
    except (SyntaxError, ValueError):
        return {}
    nodes = defaultdict[tuple[str, int], list[Any]](list)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            first = node.decorator_list[0] if node.decorator_list else node
            nodes[node.name, first.lineno].append(node)
        elif isinstance(node, ast.Lambda):
            nodes["<lambda>", node.lineno].append(node)
    found = defaultdict[tuple[str, int], list[tuple[Any, CodeType]]](list)
    for code in codes:
        # Two lambdas on one line cannot be told apart.
        if len(nodes[key := (code.co_name, code.co_firstlineno)]) == 1:
            found[key].append((nodes[key][0], code))
    return found


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _steps(code: CodeType) -> list[Any]:
    return [
        (step.opname.replace("METHOD", "ATTR"), step.argval)
        for part in _codes(code)
        for step in dis.get_instructions(part)
        if not (step.opname in _INCIDENTAL or step.opcode in dis.hasjrel)
        and not isinstance(step.argval, CodeType)
    ]


def assigned_attributes(code: CodeType) -> set[str]:
    """Return the names of all the attributes to which a function assigns."""
    steps = (step for part in _codes(code) for step in dis.get_instructions(part))
    return {step.argval for step in steps if step.opname == "STORE_ATTR"}
