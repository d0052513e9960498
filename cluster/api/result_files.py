"""The local files that a match or a tournament gives: its results, and its recorded games."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Self

from ludogen.cluster.api.watching import status_on
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.record_file import RecordFile
from ludogen.cluster.store.results import MatchResult, TournamentResult
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import as_texts, check_differ, check_is_new, write_new
from ludogen.games.records.files import is_pdn

_FORMAT = {"format": "ludogen-results", "version": 1}
_SUFFIXES = {"results": (".csv", ".json"), "history": (".csv", ".json"), "plot": (".png", ".svg")}
_FORMULA_MARKS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


@dataclass(frozen=True)
class ResultFiles:
    record: Path | None
    results: tuple[Path, ...]

    @classmethod
    def of(cls, record: str | Path | None, results: Sequence[str | Path] | str | Path) -> Self:
        paths = [Path(one) for one in as_texts(results)]
        for path in paths:
            check_suffix("results", path)
        check_differ(paths if record is None else [*paths, Path(record)])
        return cls(None if record is None else Path(record), tuple(paths))

    def check_are_new(self) -> None:
        for path in self.results:
            check_is_new(path, "--results")
        if self.record:
            check_is_new(self.record, "--record")

    def check_fit(self, recorded_as: str | None) -> None:
        """`recorded_as` is the name of the file that a stored run was started with."""
        if self.record and not recorded_as:
            raise InputError("This run was started without --record, so it keeps no games.")
        if self.record and recorded_as and is_pdn(self.record) != is_pdn(Path(recorded_as)):
            suffix = ".jsonl" if is_pdn(self.record) else ".pdn"
            raise InputError(f"This run records its games for a file that ends in {suffix}.")

    def copy_record(self, host: Host, run: RunFolder) -> None:
        if self.record:
            read = partial(host.call, TournamentReader.apply, run, TournamentReader.record_chunk)
            RecordFile(self.record).catch_up(read)

    def write_results(self, result: MatchResult | TournamentResult) -> None:
        for path in self.results:
            if path.suffix.lower() == ".csv":
                text = _csv(result)
            else:
                text = json.dumps({**_FORMAT, **result.as_data()}) + "\n"
            write_new(path, text.encode())


def check_suffix(what: str, path: Path) -> None:
    """`what` is the name of the option."""
    if what in _SUFFIXES and path.suffix.lower() not in _SUFFIXES[what]:
        raise InputError(f"--{what} should end in {' or '.join(_SUFFIXES[what])}: {path}.")


def export_contest(
    folder: str | Path,
    results: Sequence[str | Path] | str | Path | None,
    record: str | Path | None,
    address: str | None,
) -> dict[str, Any]:
    files, run = ResultFiles.of(record, () if results is None else results), RunFolder(Path(folder))
    replace(files, record=None).check_are_new()
    with open_host(address) as host:
        plan = host.call(TournamentReader.apply, run, TournamentReader.meta, "plan")
        files.check_fit(plan["record"])
        files.copy_record(host, run)
        files.write_results(status_on(host, run))
    named = as_texts(results or ())
    given = {"results": named[0] if len(named) == 1 else named, "record": record and str(record)}
    return {what: paths for what, paths in given.items() if paths}


def _csv(result: MatchResult | TournamentResult) -> str:
    """A row for each player. Columns keep their places, so later ones follow the cross table."""
    rows = [
        {**vars(player), "forfeits": sum(one.games for one in player.forfeits)}
        for player in result.players
    ]
    if isinstance(result, TournamentResult):
        columns = [f"against {player.name}" for player in result.players]
        for row, scores in zip(rows, result.cross_table, strict=True):
            row |= zip(columns, scores, strict=True)
    later = [field.name for field in fields(result.players[0]) if field.kw_only]
    for row in rows:
        row.update([(name, row.pop(name)) for name in later])
    if isinstance(result, TournamentResult) and result.gauntlet:
        errors = {(one.challenger, one.opponent): one.score_error for one in result.gauntlet}
        for row, opponent in product(rows, dict.fromkeys(opponent for _, opponent in errors)):
            row[f"error against {opponent}"] = errors.get((row["name"], opponent))
    cells = (map(inert, row.values()) for row in rows)
    return csv_text([rows[0], *cells], quoting=csv.QUOTE_NONNUMERIC)


def csv_text(rows: Iterable[Iterable[Any]], **dialect: Any) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def inert(value: Any) -> Any:
    """A spreadsheet would take such text for a formula, quoted or not."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_MARKS)
    return f"'{value}" if is_formula else value
