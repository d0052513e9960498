"""The files that a run writes for its caller: its results, its plot, its page and its games."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Self

from ludogen.cluster.session.host import Host
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.playtests import PlaytestResult
from ludogen.cluster.store.reports import TuningResult
from ludogen.cluster.store.results import MatchResult, TournamentResult
from ludogen.cluster.store.study_results import StudyResult
from ludogen.cluster.store.tournaments import RecordFile, TournamentReader
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import as_texts, check_differ, check_is_new, write_new
from ludogen.games.records.files import format_of

_SUFFIXES = {
    "results": (".csv", ".json"),
    "history": (".csv", ".json"),
    "plot": (".png", ".svg"),
    "html": (".html", ".htm"),
}
_FORMULA_MARKS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


@dataclass(frozen=True)
class ResultFiles:
    """The local files that a caller has asked for."""

    results: tuple[Path, ...] = ()
    plot: Path | None = None
    record: Path | None = None
    """For the games. It may exist already, since a resumed run goes on writing to it."""
    html: Path | None = None
    """For a playtest's page."""

    @classmethod
    def checked(
        cls,
        results: Sequence[str | Path] | str | Path | None,
        plot: str | Path | None = None,
        record: str | Path | None = None,
        detach: bool = False,
        html: str | Path | None = None,
    ) -> Self:
        """Check that the files can be written, before any work is done for them."""
        tables = tuple(map(Path, as_texts(results or ())))
        plot_file, page = (Path(path) if path else None for path in (plot, html))
        files = cls(tables, plot_file, None if record is None else Path(record), page)
        for path in tables:
            check_can_write("results", path)
        if files.plot:
            check_can_write("plot", files.plot)
        if files.html:
            check_can_write("html", files.html)
        check_differ([*tables, *filter(None, [files.plot, files.record])])
        if detach and (tables or plot or html):
            option = "--results" if tables else "--plot" if plot else "--html"
            raise InputError(
                f"A detached run has no results yet. Leave out {option}, and write them later "
                f"with `ludogen export DIR {option} FILE`."
            )
        return files

    def write(self, result: Any) -> None:
        """Write `results`, `plot` and `html` from a run's status."""
        if isinstance(result, MatchResult | TournamentResult):
            for path in self.results:
                write_new(path, _contest_text(result, path).encode())
            return
        if self.plot and isinstance(result, PlaytestResult):
            raise InputError(
                "A playtest's plots are in its page. Write that with --html FILE.html."
            )
        if (self.results or self.plot or self.html) and not result.as_table():
            raise InputError(f"The {result.kind} in {result.folder} has no results yet.")
        for path in self.results:
            write_new(path, _report_text(result, path).encode())
        if self.html:
            from ludogen.cluster.store.playtest_page import page_of  # matplotlib is slow.

            write_new(self.html, page_of(result))
        if self.plot:
            from ludogen.cluster.api.plots import plot_study, plot_tuning  # matplotlib is slow.

            plot: Any = plot_study if isinstance(result, StudyResult) else plot_tuning
            write_new(self.plot, plot(result, self.plot))

    def check_record_fits(self, recorded_as: str | None) -> None:
        """Check `record` against the name of the file that a stored contest was started with."""
        if self.record and not recorded_as:
            raise InputError("This run was started without --record, so it keeps no games.")
        if self.record and recorded_as and format_of(self.record) != format_of(Path(recorded_as)):
            suffix = f".{format_of(Path(recorded_as))}"
            raise InputError(f"This run records its games for a file that ends in {suffix}.")

    def copy_record(self, host: Host, run: RunFolder) -> None:
        """Bring `record` up to date with the games that the contest has stored."""
        if self.record:
            read = partial(host.call, TournamentReader.apply, run, TournamentReader.record_chunk)
            RecordFile(self.record).catch_up(read)


def check_can_write(option: str, path: Path) -> None:
    """Raise `InputError` unless `path` is new and has a suffix that suits the option."""
    if option in _SUFFIXES and path.suffix.lower() not in _SUFFIXES[option]:
        raise InputError(f"--{option} should end in {' or '.join(_SUFFIXES[option])}: {path}.")
    check_is_new(path, f"--{option}")


def json_text(name: str, data: dict[str, Any]) -> str:
    """Return `data` as a line of JSON, after the name and the version of its format."""
    return json.dumps({"format": f"ludogen-{name}", "version": 1, **data}) + "\n"


def csv_text(header: Iterable[str], rows: Iterable[Iterable[Any]], **dialect: Any) -> str:
    """Return a table as CSV, with no cell that a spreadsheet would take for a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", **dialect)
    writer.writerows([header, *(map(_inert, row) for row in rows)])
    return text.getvalue()


def _inert(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_MARKS)
    return f"'{value}" if is_formula else value


def _report_text(report: StudyResult | TuningResult | PlaytestResult, file: Path) -> str:
    if file.suffix.lower() == ".json":
        return json_text(report.kind, asdict(report))
    rows = report.as_table()
    return csv_text(rows[0], (row.values() for row in rows))


def _contest_text(result: MatchResult | TournamentResult, file: Path) -> str:
    """A CSV file has a row for each player. Newer columns come last, so older ones stay put."""
    if file.suffix.lower() == ".json":
        return json_text("results", result.as_data())
    rows = [
        {**vars(player), "forfeits": sum(forfeit.games for forfeit in player.forfeits)}
        for player in result.players
    ]
    if isinstance(result, TournamentResult):
        columns = [f"against {player.name}" for player in result.players]
        for row, scores in zip(rows, result.cross_table, strict=True):
            row |= zip(columns, scores, strict=True)
    later = [field.name for field in fields(result.players[0]) if field.kw_only]
    for row in rows:
        moved = [(name, row.pop(name)) for name in later]
        row.update(item for item in moved if result.interests or "payoff" not in item[0])
    if isinstance(result, TournamentResult) and result.gauntlet:
        errors = {(duel.challenger, duel.opponent): duel.score_error for duel in result.gauntlet}
        for row, opponent in product(rows, dict.fromkeys(opponent for _, opponent in errors)):
            row[f"error against {opponent}"] = errors.get((row["name"], opponent))
    return csv_text(rows[0], (row.values() for row in rows), quoting=csv.QUOTE_NONNUMERIC)
