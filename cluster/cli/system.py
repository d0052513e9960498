"""The commands that describe and test the installation, and start a user's own file."""

import textwrap
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import Result, columns, command, steps_text, tell
from ludogen.games.core.spec import format_spec


@command("list --game checkers", name="list")
@click.option("--game", help="Show only this game, and the players that play it.")
def list_all(game: str | None) -> Result:
    """Show the games, players and recipes, with their options."""
    found = api.catalogue(game)
    sections = [
        "\n".join([kind.capitalize(), *map(_describe_entry, found[kind])])
        for kind in ("games", "players", "recipes")
    ]
    if game is None:
        sections.insert(1, _describe_openspiel(found["openspiel"]))
    hint = "Write a spec as name:key=value,key=value. Every player also takes name=."
    return Result(found, "\n\n".join([*sections, hint]))


@command("doctor")
@options.address
def doctor(address: str | None) -> Result:
    """Test Ray, each node and each OpenCL device, and say how to mend what fails."""
    tell("Testing Ray, the kernels and OpenCL. This can take half a minute.")
    findings = api.doctor(address)
    is_well = all(finding.state != "failed" for finding in findings)
    text = columns(
        ((found.state, found.subject, found.detail) for found in findings), left=(0, 1, 2)
    )
    return Result({"ok": is_well, "findings": findings}, text, status=0 if is_well else 1)


@command("new game hex\nnew strategy climber\nnew player careful")
@click.argument("kind", metavar="game|strategy|player")
@click.argument("name")
def new(kind: str, name: str) -> Result:
    """Write NAME.py, a working file to start from."""
    file = api.new(kind, name)
    steps = {
        "game": [("Check it:", ["check", "--game", file]), ("Evolve:", ["evolve", "--game", file])],
        "strategy": [("Try it:", ["evolve", "--recipe", file])],
        "player": [("Try it:", ["match", format_spec("python", {"path": file}), "random"])],
    }
    return Result({"file": file}, f"Wrote {file}.\n\n{steps_text(steps[kind], [])}")


def _describe_openspiel(entries: list[dict[str, Any]]) -> str:
    names = ", ".join(entry["name"].partition(":")[2] for entry in entries)
    lines = textwrap.wrap(names or "They need OpenSpiel: pip install open_spiel", 96)
    title = "OpenSpiel's games, as openspiel:NAME,key=value. `list --game` shows one's options."
    return "\n  ".join([title, *lines])


def _describe_entry(entry: dict[str, Any]) -> str:
    only_for = f" ({entry['game']})" if entry.get("game") else ""
    lines = [f"  {entry['name']}{only_for}: {entry['about']}"]
    for option in entry.get("options", []):
        default = "" if option["default"] is None else str(option["default"]).lower()
        choices = f" One of {', '.join(map(str, option['choices']))}." if option["choices"] else ""
        lines.append(f"      {option['name'] + '=' + default:<18} {option['about']}{choices}")
    if inputs := entry.get("inputs"):
        sizes = ", ".join(f"{name} ({size})" for name, size in inputs.items())
        lines.append(f"      Network inputs: {sizes}")
    return "\n".join(lines)
