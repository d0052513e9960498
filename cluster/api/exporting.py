"""Writing a stored run's champion, brain, history, results or plot to new files."""

import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields, replace
from pathlib import Path
from typing import Any

from ludogen.agents.brain import files as brain_files
from ludogen.agents.networks.exporting.porting import input_names, known_values
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.players.champion_file import (
    MAX_BYTES,
    Champion,
    check_is_intact,
    stored_game,
    stored_network,
    stored_test_positions,
)
from ludogen.agents.players.registry import CHAMPION, game_for, read_spec
from ludogen.agents.players.search import Net
from ludogen.agents.players.spec import read_named_file
from ludogen.cluster.api.fetching import at_hand
from ludogen.cluster.api.notebook import show_note
from ludogen.cluster.api.objects import Spec, game_spec
from ludogen.cluster.api.result_files import ResultFiles, check_can_write, csv_text, json_text
from ludogen.cluster.experiments.evolution import champion_file
from ludogen.cluster.session.host import open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.settings.evolution import recorded_recipe
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import kind_of, status_of
from ludogen.cluster.store.reports import GenerationReport
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.files import as_texts, check_differ, check_is_new, read_bytes, write_new
from ludogen.games.core.formats import CHAMPION_NAME
from ludogen.games.registry import edit_notes, restore_game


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
    html: str | Path | None = None,
    address: str | None = None,
    on_note: Notify = show_note,
) -> dict[str, Any]:
    """Write new files from a live or ended run, and return their paths by argument.

    An evolution gives its `champion` as JSON or ONNX, its `history` as CSV or JSON, and a `plot` as
    PNG or SVG, each by the file's suffix. With `individual`, `champion` gets that one's network;
    only then must `game` name a game of your own. A JSON champion that needs a brain gets it as a
    second file, with the suffix .brain, and `brain` writes the brain alone.

    `folder` may also be "champion", for the one that comes with Ludogen for `game`; or a champion's
    file, to make an ONNX model from.

    A tournament or a stored match gives `results`, as CSV or JSON, and `record`, its games. A study
    or a tuning gives `results` and `plot`, and a playtest `results` and its page, `html`. Several
    `results` are returned as a list.
    """
    given = {"champion": champion, "brain": brain, "history": history, "plot": plot}
    paths = {what: Path(path) for what, path in given.items() if path is not None}
    for what, path in paths.items():
        check_can_write(what, path)
    files, run = ResultFiles.checked(results, plot, record, html=html), RunFolder(Path(folder))
    check_differ([*paths.values(), *files.results])
    if not (paths or files.results or files.record or html or individual is not None):
        raise InputError(
            "Say what to write: --champion FILE.json, --brain FILE.brain, --history FILE.csv or "
            "--plot FILE.png; for a tournament, --results FILE.csv or --record FILE; or for a "
            "playtest, --html FILE.html."
        )
    with open_host(address) as host:
        may_be_report = (champion, brain, individual, record) == (None,) * 4
        if html and not (may_be_report and host.call(kind_of, run) == "playtest"):
            raise InputError("--html writes the page of a playtest, and goes only with --results.")
        if may_be_report and host.call(kind_of, run) in ("study", "tuning", "playtest"):
            # For these, the history is the same table as the results.
            tables = (*files.results, *filter(None, [paths.get("history")]))
            replace(files, results=tables).write(host.call(status_of, run))
        elif files.results or files.record:
            if paths or individual is not None:
                raise InputError("--results and --record are for tournaments. Give no other file.")
            plan = host.call(TournamentReader.apply, run, TournamentReader.meta, "plan")
            files.check_record_fits(plan["record"])
            files.copy_record(host, run)
            files.write(host.call(status_of, run))
        else:
            paths = _export_evolution(str(folder), paths, individual, game_spec(game), on_note)
    named = as_texts(results or ())
    written = {"results": named[0] if len(named) == 1 else named, "record": record and str(record)}
    written |= {what: path and str(path) for what, path in {**paths, "html": html}.items()}
    return {what: path for what, path in written.items() if path}


def _export_evolution(
    folder: str, paths: dict[str, Path], individual: int | None, game: str | None, notify: Notify
) -> dict[str, Path]:
    """Write the files in `paths`, and return them together with any brain that was added."""
    if individual is not None and "champion" not in paths:
        raise InputError("--individual chooses whom --champion FILE writes. Give that too.")
    if list(paths) == ["brain"]:
        # This is the one file that a run which only trains a brain can give.
        with at_hand(folder) as run:
            write_new(paths["brain"], brain_files.read_content(run.path))
        return paths
    is_lone = list(paths) == ["champion"] and individual is None
    if is_lone and (content := _lone_champion(folder, game, paths["champion"])):
        write_new(paths["champion"], _converted(content, folder, paths["champion"], game, notify))
        return paths
    contents = {}
    with at_hand(folder) as run, RunReader(run) as store, store.snapshot():
        if not store.latest_report().digest:
            raise InputError(f"The run in {folder} has not completed a generation yet.")
        if "champion" in paths:
            content = _champion(run, store, individual, game, notify)
            contents["champion"] = _converted(content, folder, paths["champion"], game, notify)
            if store.has_brain() and not _is_onnx(paths["champion"]):
                paths = _with_brain_beside(paths)
        if "brain" in paths:
            contents["brain"] = brain_files.to_bytes(store.brain())
        reports = store.reports() if paths.keys() & {"history", "plot"} else []
        settings, interests = store.meta("settings"), store.meta("interests")
    if "history" in paths:
        contents["history"] = _history_text(reports, paths["history"]).encode()
    if "plot" in paths:
        from ludogen.cluster.api.plots import plot_history  # matplotlib is slow to import

        title = f"{settings['game']}, {settings['recipe']} recipe, seed {settings['seed']}"
        contents["plot"] = plot_history(title, reports, paths["plot"], interests)
    # The champion goes last, so that it is never there without its brain.
    for what in sorted(paths, key=lambda what: what == "champion"):
        write_new(paths[what], contents[what])
    return paths


def _with_brain_beside(paths: dict[str, Path]) -> dict[str, Path]:
    champion, needed = paths["champion"], brain_files.beside(paths["champion"])
    if champion == needed or paths.get("brain", needed).resolve() != needed.resolve():
        raise InputError(
            f"The champion {champion} needs its brain in a second file, {needed}. "
            "End --champion in .json, and leave --brain out."
        )
    check_is_new(needed, "--champion")
    return {**paths, "brain": needed}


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


def _history_text(reports: list[GenerationReport], file: Path) -> str:
    if file.suffix.lower() == ".json":
        return json_text("history", {"generations": list(map(asdict, reports))})
    return csv_text([field.name for field in fields(GenerationReport)], map(astuple, reports))


def _is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def _lone_champion(source: str, game: str | None, target: Path) -> bytes | None:
    """Read a shipped champion, or a file that is to become a model. A run gives `None`."""
    if source.partition(":")[0] == CHAMPION and not Path(source).exists():
        spec = read_spec(source, game_for([], game))[0]
        assert isinstance(spec, Net)
        source = spec.path
    elif not (_is_onnx(target) and Path(source).is_file()):
        return None
    check_is_intact(content := read_named_file(source, MAX_BYTES, CHAMPION_NAME), source)
    return content


def _converted(content: bytes, source: str, path: Path, game: str | None, notify: Notify) -> bytes:
    """Convert the content of a champion's file to the format that suits the suffix of `path`."""
    if _is_onnx(path):
        return _as_onnx(content, source, game, notify)
    if path.suffix.lower() != ".json":
        notify(f"{path} gets Ludogen's own JSON, since it ends in neither .json nor .onnx.")
    return content


def _as_onnx(content: bytes, source: str, named: str | None, notify: Notify) -> bytes:
    from ludogen.agents.networks.exporting.models import onnx_model  # onnx is slow to import

    (network, genome), game = stored_network(content, source), stored_game(content, source)
    with naming(f"Cannot export the champion {source}"):
        if not (isinstance(game, dict) and "spec" in game):
            raise InputError("it does not say which game it is for.")
        about = {"game": game["spec"], "game_version": game.get("version")}
        about |= {key: network.get(key) for key in ("kind", "facts", "second")}
        aids = _aids_to_porting(content, source, named, notify) if about["kind"] == "sparse" else {}
        texts = {key: str(value) for key, value in about.items()}
        texts |= {key: json.dumps(aid) for key, aid in aids.items()}
        model = onnx_model(network, genome, texts)
    if "brain" in network or "nodes" in network or network.get("depth") != 1:
        notify("The model is the network alone. This champion also searches, or consults a brain.")
    return model


def _aids_to_porting(
    content: bytes, source: str, named: str | None, notify: Notify
) -> dict[str, Any]:
    """Return the names of a sparse champion's inputs, and positions with their values."""
    identity = stored_game(content, source)
    aids = {"input_names": identity.get("input_names")}
    aids["test_positions"] = stored_test_positions(content, source)
    if not all(aids.values()):
        try:
            game = restore_game(identity, named, with_inputs=True)
        except InputError as error:
            lacking = " or ".join(key for key, aid in aids.items() if not aid)
            notify(f"The model has no {lacking}, since {error}")
            return {key: aid for key, aid in aids.items() if aid}
        found = Champion.from_bytes(content, game, source)
        assert isinstance(found.architecture, SparseArchitecture)
        aids["input_names"] = input_names(found.architecture)
        aids["test_positions"] = known_values(found.architecture, found.genome)
    return aids
