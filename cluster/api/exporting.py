"""Writing a run's champion, history and plot to files."""

import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any

from ludogen.agents.brain import files as brain_files
from ludogen.agents.players.champion_file import MAX_BYTES, check_is_intact
from ludogen.cluster.api.champions import converted, is_onnx, lone_champion
from ludogen.cluster.api.fetching import at_hand
from ludogen.cluster.api.objects import Spec
from ludogen.cluster.api.reporting import export_report
from ludogen.cluster.api.result_files import check_suffix, csv_text, export_contest, inert
from ludogen.cluster.experiments.evolution import champion_file
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.cluster.settings.evolution import recorded_recipe
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import RunReader
from ludogen.cluster.store.reports import GenerationReport
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.files import check_differ, check_is_new, read_bytes, write_new
from ludogen.games.registry import edit_notes

_HISTORY_FORMAT = {"format": "ludogen-history", "version": 1}


def export(
    folder: str | Path,
    *,
    champion: str | Path | None = None,
    brain: str | Path | None = None,
    history: str | Path | None = None,
    plot: str | Path | None = None,
    individual: int | None = None,
    game: Spec | None = None,
    results: Sequence[str | Path] | str | Path | None = None,
    record: str | Path | None = None,
    address: str | None = None,
    on_note: Notify = log_note,
) -> dict[str, Any]:
    """Write new files from a live or ended run, and return their paths by argument.

    `champion` is JSON or ONNX, `history` CSV or JSON, and `plot` PNG or SVG, by suffix. With
    `individual`, `champion` gets that one's network; only then must `game` name a game of your own.
    A JSON champion that needs a brain gets it as a second file, with the suffix .brain. `brain`
    writes that alone. `folder` may also be "champion" for `game`'s, or for ONNX a champion's file.

    A tournament or a stored match gives `results`, as CSV or JSON, and `record`, its games.
    Several `results` are returned as a list. A study or a tuning gives `results` and `plot`.
    """
    if (champion, brain, individual, record) == (None,) * 4 and (
        written := export_report(folder, address, results=results, history=history, plot=plot)
    ):
        return written
    if results is not None or record is not None:
        if (champion, brain, history, plot, individual) != (None,) * 5:
            raise InputError("--results and --record are for tournaments. Give no other file.")
        return export_contest(folder, results, record, address)
    if individual is not None and champion is None:
        raise InputError("--individual chooses whom --champion FILE writes. Give that too.")
    given = {"champion": champion, "brain": brain, "history": history, "plot": plot}
    paths = {what: Path(path) for what, path in given.items() if path is not None}
    _check_paths(paths)
    if list(paths) == ["brain"]:
        # The one file that a run which only trains a brain can give.
        with at_hand(folder, address) as run:
            write_new(paths["brain"], brain_files.read_content(run.path))
        return {"brain": str(brain)}
    is_lone = list(paths) == ["champion"] and individual is None
    if is_lone and (content := lone_champion(str(folder), game, paths["champion"])):
        write_new(paths["champion"], converted(content, str(folder), paths["champion"], on_note))
        return {"champion": str(champion)}
    contents = {}
    with at_hand(folder, address) as run, RunReader(run) as store, store.snapshot():
        if not store.latest_report().digest:
            raise InputError(f"The run in {folder} has not completed a generation yet.")
        if "champion" in paths:
            content = _champion(run, store, individual, game, on_note)
            contents["champion"] = converted(content, str(folder), paths["champion"], on_note)
            if store.has_brain() and not is_onnx(paths["champion"]):
                paths = _with_brain_beside(paths)
        if "brain" in paths:
            contents["brain"] = brain_files.to_bytes(store.brain())
        reports = store.reports() if paths.keys() & {"history", "plot"} else []
        settings = store.meta("settings")
    if "history" in paths:
        is_csv = paths["history"].suffix.lower() == ".csv"
        contents["history"] = (_csv(reports) if is_csv else _json(reports)).encode()
    if "plot" in paths:
        from ludogen.cluster.api.plotting import plot_history  # matplotlib is slow to import

        title = f"{settings['game']}, {settings['recipe']} recipe, seed {settings['seed']}"
        contents["plot"] = plot_history(title, reports, paths["plot"])
    # The champion goes last, so that it is never there without its brain.
    for what in sorted(paths, key=lambda what: what == "champion"):
        write_new(paths[what], contents[what])
    return {what: str(path) for what, path in paths.items()}


def _with_brain_beside(paths: dict[str, Path]) -> dict[str, Path]:
    champion, needed = paths["champion"], brain_files.beside(paths["champion"])
    if champion == needed or paths.get("brain", needed).resolve() != needed.resolve():
        raise InputError(
            f"The champion {champion} needs its brain in a second file, {needed}. "
            "End --champion in .json, and leave --brain out."
        )
    check_is_new(needed, "--champion")
    return {**paths, "brain": needed}


def _check_paths(paths: dict[str, Path]) -> None:
    if not paths:
        raise InputError(
            "Say what to write: --champion FILE.json, --brain FILE.brain, --history FILE.csv or "
            "--plot FILE.png; or for a tournament, --results FILE.csv or --record FILE."
        )
    for what, path in paths.items():
        check_can_write(what, path)
    check_differ(paths.values())


def check_can_write(what: str, path: Path) -> None:
    """`what` is the name of the option."""
    check_suffix(what, path)
    check_is_new(path, f"--{what}")


def _champion(
    run: RunFolder, store: RunReader, individual: int | None, game: str | None, notify: Notify
) -> bytes:
    if individual is None and game is None and "hash" in store.meta("game"):
        # Making the file anew would need the user's game.
        with naming("Export needs --game FILE.py to make the champion anew"):
            content = read_bytes(run.champion, MAX_BYTES)
            check_is_intact(content, str(run.champion))
        return content
    generation = store.latest_generation()
    assert generation is not None
    id = generation.champion if individual is None else individual
    recipe = recorded_recipe(store.metadata(), game, "export from this run", may_be_edited=True)
    for note in edit_notes("The run", store.meta("game"), recipe.game):
        notify(note)
    return champion_file(recipe, store, generation, id)


def _csv(reports: list[GenerationReport]) -> str:
    rows = (map(inert, astuple(report)) for report in reports)
    return csv_text([[field.name for field in fields(GenerationReport)], *rows])


def _json(reports: list[GenerationReport]) -> str:
    return json.dumps({**_HISTORY_FORMAT, "generations": list(map(asdict, reports))}) + "\n"
