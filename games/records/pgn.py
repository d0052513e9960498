"""Reading and writing chess in Portable Game Notation.

python-chess writes the games, and reads their tags and each move. Its reader of whole games passes
over words that it does not know, and runs games together, so the text is cut up here.
"""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from ludogen.games.core.errors import InputError, shown
from ludogen.games.foreign.chess import Chess
from ludogen.games.foreign.standard import needing
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.records.record import OUT_OF_TIME, Annotation, Forfeit, Record, Ruling

with needing("chess", "PGN"):
    import chess.engine
    import chess.pgn

_SIDES = ("White", "Black")
_RESULTS: dict[tuple[int, ...] | None, str] = {(0, 1): "1-0", (1, 0): "0-1", (0, 0): "1/2-1/2"}
_PLACES = {text: places for places, text in _RESULTS.items()} | {"½-½": (0, 0), "1/2": (0, 0)}
_STANDARD_VARIANTS = ("standard", "chess", "normal", "from position", "")
# The values of the tag Termination that mean a forfeit, and what the loser did.
_FORFEITS = {
    "time forfeit": OUT_OF_TIME,
    "rules infraction": "broke a rule",
    "illegal move": "made an illegal move",
    "stalled connection": "stopped answering",
    "abandoned": "abandoned the game",
}
_TAG_LINE = re.compile(r'\[\s*(\w+)\s+"')
_TAGS = re.compile(r'(?:\s*\[\s*\w+\s+".*?"\s*\])+')
_FIRST_MOVE = re.compile(r"1\s*\.\s*[^\s.]")
_MOVE_NUMBER = re.compile(r"\d\s*\.")
_TOKEN = re.compile(
    r"""
    \{ [^}]* \} | ; .* | \$ \d+ | e\.p\. | [!?.…\x1a]+ | \d+ (?= \s* [.…] | \s | $ )
    | (?P<result> 1-0 | 0-1 | 1/2-1/2 | ½-½ | 1/2 | \* )
    | (?P<sign> [-+=/±∓∞⩲⩱~]{1,3} (?<!--) (?= \s | \) | $ ) )
    | (?P<word> [^\s(){};$!?.]+ | \S )
    """,
    re.VERBOSE,
)
_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞\u2013\u2011", "KQRBNKQRBN--", "♙♟")


def format_pgn(record: Record) -> str:
    """Return one game as PGN, with its clocks and evaluations, ending in a blank line."""
    written, start = chess.pgn.Game(), record.start
    written.setup(start.text())
    written.headers.update(zip(_SIDES, record.players, strict=True))
    written.headers.update(Result=_RESULTS.get(record.places, "*"), **_further_tags(record))
    node, source, notes = written, Chess().source, iter(record.annotations)
    for ply, move in enumerate(record.moves):
        node = node.add_variation(chess.Move.from_uci(source.protocol_name(move)))
        if annotation := next(notes, None):
            _annotate(node, annotation, is_white=(start.turn + ply) % 2 == 0)
    reasons = [f"{_SIDES[lapse.seat]} {lapse.reason}." for lapse in record.forfeits]
    for reason in [*reasons, *([record.ruling.reason] if record.ruling else [])]:
        node.comments.append(reason)
    return f"{written.accept(chess.pgn.StringExporter())}\n\n"


def _further_tags(record: Record) -> dict[str, str]:
    tags, controls = {"PlyCount": str(len(record.moves))}, record.time_controls
    if any(controls):
        names = ["TimeControl"] if len({*controls}) == 1 else [f"{s}TimeControl" for s in _SIDES]
        tags.update(zip(names, (control or "-" for control in controls), strict=False))
    if record.forfeits:
        is_on_time = (reason := record.forfeits[0].reason).startswith(OUT_OF_TIME)
        tags.update(
            Termination="time forfeit" if is_on_time else "rules infraction", Forfeit=reason
        )
    elif record.ruling and record.ruling.kind == "adjudication":
        tags.update(Termination="adjudication", Adjudication=record.ruling.reason)
    elif record.ruling:
        tags.update(Resignation=record.ruling.reason)
    return tags


def _annotate(node: Any, annotation: Annotation, is_white: bool) -> None:
    if annotation.score is not None:
        mate = annotation.mate
        score = chess.engine.Cp(annotation.score) if mate is None else chess.engine.Mate(mate)
        node.set_eval(chess.engine.PovScore(score, is_white), annotation.depth)
    node.set_clock(annotation.clock)
    node.set_emt(annotation.seconds)
    node.comments = [" ".join(node.comments)]


def read_pgn(
    text: str, game: Game | None, plies: int | None, is_opening: bool
) -> Iterator[tuple[str, Callable[[], Record]]]:
    """Yield for each game where it stands, and a call that returns its main line.

    With `plies`, only so many moves are read. The call raises `InputError` for a bad game.
    """
    rules = game or Chess()
    if not isinstance(rules, Chess):
        raise InputError(f"PGN holds only chess, not {rules.name}.")
    for number, (line, tag_lines, moves) in enumerate(_cut(text), 1):
        tags = dict(chess.pgn.read_headers(io.StringIO("\n".join(tag_lines))) or {})
        names = [tags[side] for side in _SIDES if tags.get(side, "?") != "?"]
        title = f" ({' v '.join(map(shown, names))})" if len(names) == len(_SIDES) else ""
        read = partial(_record_of, tags, "\n".join(moves), rules, is_opening, plies)
        yield f"game {number}{title}, line {line}", read


def _cut(text: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """Yield each game's first line number, its lines of tags, and its other lines."""
    first, tags, moves, depth = 0, list[str](), list[str](), 0
    # A book without move numbers or tags has one opening on each line.
    is_list = not _MOVE_NUMBER.search(text)
    for number, match in enumerate(re.finditer(r".*\n?", text), 1):
        line = match[0].replace("\ufeff", "").strip()
        if not line or (line.startswith(("%", ";", "#")) and not depth):
            continue
        if tag := _TAG_LINE.match(line):
            is_next = bool(moves) or (tag[1] == "Event" and any("[Event " in own for own in tags))
        else:
            is_next = (
                bool(moves) and not (tags or depth) and (is_list or bool(_FIRST_MOVE.match(line)))
            )
        if is_next:
            if tags or any(token["word"] for token in _TOKEN.finditer("\n".join(moves))):
                yield first, tags, moves
            first, tags, moves, depth = 0, [], [], 0
        first = first or number
        if tag:
            # A game on one line has its moves after its tags.
            end = whole.end() if (whole := _TAGS.match(line)) else len(line)
            tags.append(line[:end])
            line = line[end:]
        if line:
            moves.append(line)
            depth = max(0, depth + sum(map(line.count, "({")) - sum(map(line.count, ")}")))
    if tags or moves:
        yield first, tags, moves


def _main_line(text: str, results: list[str]) -> Iterator[str]:
    """Yield the words that stand for the main line's moves, and add its result to `results`."""
    depth = 0
    for token in _TOKEN.finditer(text.translate(_FIGURINES)):
        word = token["word"]
        if word in ("{", "}"):
            raise InputError("a comment is never closed, or lies within another.")
        depth += (word == "(") - (word == ")")
        if depth < 0:
            raise InputError("a ) closes no variation.")
        if token["result"] and not depth:
            results.append(token["result"])
        elif word and word != ")" and not depth:
            if results:
                raise InputError(
                    f"{shown(word, 40)} comes after its result. Start each game with tags."
                )
            yield word
    if depth:
        raise InputError("a variation is never closed. Add its ).")


def _record_of(
    tags: dict[str, str], text: str, game: Chess, is_opening: bool, plies: int | None
) -> Record:
    if tags.get("Variant", "").lower() not in _STANDARD_VARIANTS:
        raise InputError(
            f"its variant is {shown(tags['Variant'])}. Only standard chess can be read."
        )
    results: list[str] = []
    words = list(islice(_main_line(text, results), plies))
    places = next(filter(None, map(_PLACES.get, [*results, tags.get("Result", "")])), None)
    start, moves, end = _played(game, tags.get("FEN"), words)
    actual = None if end.legal() else tuple(end.places())
    if is_opening:
        game.source.check_opening(tags.get("FEN") or start.text())
    elif actual == (0, 0) and (len(moves) < len(words) or places not in (None, actual)):
        # People often play on where a draw could be claimed.
        start, moves, end = _played(Chess(play_on=True), tags.get("FEN"), words)
        actual = None if end.legal() else tuple(end.places())
    if len(moves) < len(words):
        raise InputError(f"{shown(words[len(moves)], 40)} comes after the end of the game.")
    if actual and any(actual) and places not in (None, actual):
        raise InputError(f"{_SIDES[actual.index(0)]} gives mate, but the result says otherwise.")
    named = (" ".join(tags.get(side, "").strip("?").split()) or side for side in _SIDES)
    players = tuple("".join(filter(str.isprintable, name)) for name in named)
    reason = tags.get("Forfeit", _FORFEITS.get(tags.get("Termination", "").lower()))
    forfeits = (Forfeit(places.index(1), reason),) if reason and places and any(places) else ()
    return Record(start, moves, players, places or actual, forfeits, _ruling(tags, places))


def _ruling(tags: dict[str, str], places: tuple[int, ...] | None) -> Ruling | None:
    """Return the adjudication or the resignation that a game's tags tell of, if any."""
    if places and tags.get("Termination", "").lower() == "adjudication":
        return Ruling(places, "adjudication", tags.get("Adjudication", ""))
    if places and "Resignation" in tags:
        return Ruling(places, "resignation", tags["Resignation"])
    return None


def _played(
    game: Chess, fen: str | None, words: list[str]
) -> tuple[Position, tuple[int, ...], Position]:
    """Return the start, the moves and the last position. It stops if the game ends early."""
    start = Position.parse(game, fen) if fen else Position.start(game)
    end, moves = start.copy(), list[int]()
    for word in words:
        if not (legal := end.legal()):
            break
        try:
            moves.append(game.parse_move(end.state, legal, word))
        except InputError as error:
            raise InputError(
                f"{_SIDES[end.turn]}'s move {end.text().split()[-1]}, {error}"
            ) from None
        end.play(moves[-1])
    return start, tuple(moves), end
