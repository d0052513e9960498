"""What a study and a tuning share: seeing one through, and writing its table and its picture."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from ludogen.cluster.api.keywords import ReportKeywords
from ludogen.cluster.api.result_files import check_suffix, csv_text, inert
from ludogen.cluster.api.watching import status_on
from ludogen.cluster.driver.drive import drive
from ludogen.cluster.driver.stored import Begin
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import kind_of
from ludogen.cluster.store.study_results import StudyResult
from ludogen.cluster.store.tuning_results import TuningResult
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import as_texts, check_differ, check_is_new, write_new

Report = StudyResult | TuningResult
Paths = Sequence[str | Path] | str | Path | None

_VERSION = 1


@dataclass(frozen=True)
class ReportFiles:
    named: tuple[tuple[str, Path], ...]
    """Each after its option."""

    @classmethod
    def of(cls, **given: Paths) -> Self:
        """Checks that they can be written, before any work is done for them."""
        named = [(what, Path(one)) for what in given for one in as_texts(given[what] or ())]
        for what, path in named:
            check_suffix(what, path)
            check_is_new(path, f"--{what}")
        check_differ([path for _, path in named])
        return cls(tuple(named))

    @classmethod
    def asked_in(cls, keywords: ReportKeywords) -> Self:
        files = cls.of(results=keywords["results"], plot=keywords["plot"])
        if files.named and keywords["detach"]:
            raise InputError(
                "A detached run has no results yet. Leave out --results and --plot, and give them "
                "to `ludogen export DIR` later."
            )
        return files

    def write(self, report: Report) -> None:
        if self.named and not report.as_table():
            raise InputError(f"The {report.kind} in {report.folder} has no results yet.")
        for what, path in self.named:
            write_new(path, _picture(report, path) if what == "plot" else _table(report, path))


def export_report(folder: str | Path, address: str | None, **given: Paths) -> dict[str, Any] | None:
    """The files written, by argument; or `None` for a run of another kind."""
    files, run = ReportFiles.of(**given), RunFolder(Path(folder))
    with open_host(address) as host:
        if not files.named or host.call(kind_of, run) not in (StudyResult.kind, TuningResult.kind):
            return None
        files.write(status_on(host, run))
    written = {what: as_texts(paths) for what, paths in given.items() if paths}
    return {what: paths[0] if len(paths) == 1 else paths for what, paths in written.items()}


def see_through(
    host: Host,
    experiment: Experiment,
    placement: Placement,
    begin: Begin,
    files: ReportFiles,
    keywords: ReportKeywords,
    progress_at: Callable[[int], tuple[int, int]],
) -> Any:
    """Its status. `progress_at` turns the games played into the arguments of `on_progress`."""
    folder, shown = RunFolder(experiment.folder), 0

    def start() -> None:
        if on_start := keywords["on_start"]:
            on_start(status_on(host, folder))

    def advance(games: int, is_last: bool = False) -> None:
        nonlocal shown
        if (on_progress := keywords["on_progress"]) and (games > shown or is_last):
            shown = games
            on_progress(*progress_at(games))

    listeners = Listeners(start, keywords["on_note"], advance)
    drive(host, experiment, placement, begin, keywords["detach"], listeners)
    report = status_on(host, folder)
    if not keywords["detach"]:
        advance(report.games, is_last=True)
        files.write(report)
    return report


def _table(report: Report, file: Path) -> bytes:
    if file.suffix.lower() == ".json":
        whole = {"format": f"ludogen-{report.kind}", "version": _VERSION, **asdict(report)}
        return f"{json.dumps(whole)}\n".encode()
    rows = report.as_table()
    return csv_text([rows[0], *(map(inert, row.values()) for row in rows)]).encode()


def _picture(report: Report, file: Path) -> bytes:
    from ludogen.cluster.api.report_plots import plot_study, plot_tuning  # matplotlib is slow

    return (
        plot_study(report, file) if isinstance(report, StudyResult) else plot_tuning(report, file)
    )
