"""Writing a file for a user to start from: one of the templates here, under the user's name."""

import keyword
import re
from pathlib import Path

from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.core.files import check_is_new, write_new
from ludogen.games.registry import BUILT_IN

KINDS = ("game", "strategy", "player")


def new(kind: str, name: str | Path) -> str:
    """Write a working game, strategy or player to the new file `NAME.py`, and return its path."""
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    path = Path(f"{str(name).removesuffix('.py')}.py")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", path.stem):
        raise InputError(
            f"{shown(str(name))} should be a name of up to 60 letters, digits, - and _, "
            "that starts with a letter."
        )
    if kind == "game" and path.stem.lower() in BUILT_IN:
        raise InputError(f"{path.stem} is the name of a built-in game. Choose another.")
    check_is_new(path, f"the {kind}")
    text = Path(__file__).with_name(f"{kind}.py").read_text(encoding="utf-8")
    words = {
        "Starter": _class_name(path.stem, text),
        "starter.py": path.name,
        "starter": path.stem.lower(),
    }
    pattern = "|".join(map(re.escape, words))
    write_new(path, re.sub(pattern, lambda found: words[found[0]], text).encode())
    return str(path)


def _class_name(stem: str, text: str) -> str:
    """Make a class's name from the file's, such that it hides no other name in the template."""
    name = "".join(word[:1].upper() + word[1:] for word in re.split("[-_]", stem))
    is_taken = keyword.iskeyword(name) or re.search(rf"\b{name}\b", text)
    return f"My{name}" if is_taken else name
