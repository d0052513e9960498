"""What happened to a run that was killed or failed, and the command that goes on with it."""

from dataclasses import dataclass

from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder, read_notes
from ludogen.cluster.store.wording import command_line


@dataclass(frozen=True)
class Mishap:
    """Why a run ended early, and how to go on."""

    what: str
    advice: str
    """The words that lead up to the command."""

    words: tuple[str, ...]

    def command(self, address: str | None) -> str:
        """Return the command to paste, for a run on the cluster at `address` or else here."""
        return command_line(*self.words, *(["--address", address] if address else []))


def mishap_of(folder: RunFolder) -> Mishap | None:
    """Return what happened to an interrupted or failed run, or `None` for any other."""
    with Reader(folder) as run, run.snapshot():
        state = run.state(folder.is_driven())
        if state not in ("interrupted", "failed"):
            return None
        what = f"This run failed: {run.meta('error')}" if state == "failed" else _killing(folder)
        own_code = _own_code(run)
    advice = "Once that is mended, go on" if state == "failed" else "Its work is saved. Go on"
    advice += ", naming your own code again, with:" if own_code else " with:"
    # A study's run that went on by itself could no longer be compared with the others.
    study = RunFolder(folder.path.parent)
    is_studied = folder.path.name.startswith("arm-") and study.database.is_file()
    return Mishap(what, advice, ("resume", str((study if is_studied else folder).path), *own_code))


def _killing(folder: RunFolder) -> str:
    notes = read_notes(folder)
    if notes and notes[-1].text == "Interrupted.":
        when = f"{notes[-1].time:%Y-%m-%d %H:%M} UTC"
        return f"This run was interrupted at {when}, by Ctrl-C or a request to terminate."
    return "This run was killed without warning, as by kill -9, a lack of memory or a restart."


def _own_code(run: Reader) -> list[str]:
    """Return the flags for the user's code, with placeholders. A store must not suggest code."""
    keys = ("game", "strategy_hash", "player_hashes", "plan")
    parts = run.meta("recipes") or [{key: run.meta(key) for key in keys}]
    specs = [spec for part in parts for spec in (part.get("plan") or {}).get("specs", ())]
    needs = {
        ("--game", "GAME.py"): any((part["game"] or {}).get("origin") == "file" for part in parts),
        ("--recipe", "STRATEGY.py"): any(part.get("strategy_hash") for part in parts),
        ("--player", "PLAYER.py"): any(part.get("player_hashes") for part in parts),
        ("--engine", "COMMAND"): any(spec.startswith("engine:") for spec in specs),
    }
    return [word for flag, is_needed in needs.items() if is_needed for word in flag]
