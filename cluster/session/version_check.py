"""Telling whether a node has the same Ludogen as this process."""

from collections.abc import Callable
from functools import cache


def build_finder() -> Callable[[], str]:
    """Return a function that names the version and the build of Ludogen wherever it runs.

    Ray sends a nested function whole, so it also runs on a node with another version, or none.
    """

    def find_build() -> str:
        import hashlib
        from importlib import metadata, util
        from pathlib import Path

        try:
            specs = [util.find_spec(f"ludogen.{name}") for name in ("games", "agents", "cluster")]
        except ImportError:
            return "no Ludogen"
        digest = hashlib.sha256()
        for folder in (Path(spec.origin).parent for spec in specs if spec and spec.origin):
            for source in sorted([*folder.rglob("*.py"), *folder.rglob("*.cl")]):
                digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
        version = next((found.version for found in metadata.distributions(name="ludogen")), "")
        return f"Ludogen {version} (build {digest.hexdigest()[:8]})".replace("  ", " ")

    return find_build


@cache
def own_build() -> str:
    """Return the name of this process's build."""
    return build_finder()()


def objection_to(node: str, build: str) -> str | None:
    """Return why a node with this build cannot take part, or `None` if it can."""
    if build == own_build():
        return None
    return f"{node} has {build}, and this command has {own_build()}. Install the same on both."
