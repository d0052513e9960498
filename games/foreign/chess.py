"""Chess, by the rules and notation of the optional library python-chess."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any, ClassVar

from pydantic import Field

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.jit import Array
from ludogen.games.foreign.source import OVER, START, Inputs
from ludogen.games.foreign.standard import StandardGame, StandardSource, needing
from ludogen.games.position import Position

with needing("chess", "Chess"):
    import chess

_MOST_PLIES = 1200
_FIFTY_MOVES = 100  # in plies
_PIECE_VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
# Published positions often claim a castling or an en passant capture that cannot be made.
_HARMLESS = chess.Status.INVALID_CASTLING_RIGHTS | chess.Status.INVALID_EP_SQUARE


def _all_moves() -> list[tuple[int, int, int | None]]:
    """List the origin, target and promotion of every move that some position allows."""
    moves: list[tuple[int, int, int | None]] = []
    for origin in chess.SQUARES:
        for target in chess.SQUARES:
            ranks = chess.square_rank(origin), chess.square_rank(target)
            up, across = abs(ranks[0] - ranks[1]), abs(origin % 8 - target % 8)
            if origin != target and (up == across or up * across in (0, 2)):
                moves.append((origin, target, None))
            if ranks in ((6, 7), (1, 0)) and across <= 1:
                moves += [(origin, target, piece) for piece in range(chess.KNIGHT, chess.KING)]
    return moves


_NUMBERS = {move: number for number, move in enumerate(_all_moves())}
_MOVES = [chess.Move(*move) for move in _NUMBERS]
_BY_UCI = {move.uci(): number for number, move in enumerate(_MOVES)}


def _number_of(move: Any) -> int:
    return _NUMBERS[move.from_square, move.to_square, move.promotion]


def _fields_of(text: str) -> list[str]:
    """Split a line of FEN or EPD into its fields."""
    return text.replace(";", " ").split()


class _ChessPosition:
    """A board, with the keys of the earlier ones that it could repeat."""

    def __init__(self, board: Any, earlier: tuple[Any, ...] = ()) -> None:
        self.board, self.earlier = board, earlier
        pieces = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
        en_passant = board.ep_square if board.has_legal_en_passant() else None
        rights = board.turn, board.clean_castling_rights(), en_passant
        self.key = pieces, board.occupied_co[chess.WHITE], rights

    @cached_property
    def moves(self) -> list[int]:
        return sorted(map(_number_of, self.board.generate_legal_moves()))

    @cached_property
    def is_drawn(self) -> bool:
        """Whether a draw can be claimed, unless this is checkmate."""
        return (
            self.board.halfmove_clock >= _FIFTY_MOVES
            or self.earlier.count(self.key) >= 2
            or self.board.is_insufficient_material()
        )


class ChessRules(StandardSource):
    """The `Source` of chess. White is seat 0, and a move is a number for its two squares."""

    max_length, move_numbers = _MOST_PLIES, len(_MOVES)

    def __init__(self, play_on: bool) -> None:
        self._play_on, self._start = play_on, _ChessPosition(chess.Board())

    def start(self) -> _ChessPosition:
        return self._start

    def after(self, position: _ChessPosition, move: int) -> _ChessPosition:
        board = position.board.copy(stack=False)
        board.push(_MOVES[move])
        board.clear_stack()
        earlier = (*position.earlier, position.key) if board.halfmove_clock else ()
        return _ChessPosition(board, earlier)

    def turn(self, position: _ChessPosition) -> int:
        is_over = not position.moves or (position.is_drawn and not self._play_on)
        return OVER if is_over else int(position.board.turn == chess.BLACK)

    def moves(self, position: _ChessPosition, turn: int) -> list[int]:
        return position.moves

    def scores(self, position: _ChessPosition) -> Sequence[float]:
        is_mate = not position.moves and position.board.is_check()
        return [is_mate and position.board.turn != colour for colour in (chess.WHITE, chess.BLACK)]

    def estimate(self, position: _ChessPosition, seat: int) -> float:
        mask, own = position.board.pieces_mask, seat == 0
        return sum(
            worth * (mask(piece, own).bit_count() - mask(piece, not own).bit_count())
            for piece, worth in _PIECE_VALUES.items()
        )

    def label(self, position: _ChessPosition, move: int) -> str:
        # The library makes the move in order to see a check, and other threads share this board.
        return position.board.copy(stack=False).san(_MOVES[move])

    def protocol_name(self, move: int) -> str:
        return _MOVES[move].uci()

    def move_named(self, position: _ChessPosition, text: str) -> int:
        if (number := _BY_UCI.get(text, -1)) in position.moves:
            return number
        try:
            if move := position.board.parse_san(text.rstrip("!?")):
                return _number_of(move)
        except chess.AmbiguousMoveError:
            raise InputError(f"{shown(text, 40)} could be several moves.") from None
        except ValueError:
            pass
        names = ", ".join(self.label(position, move) for move in position.moves)
        raise InputError(f"{shown(text, 40)} is not legal here. The moves are: {names}.")

    def rows(self, position: _ChessPosition) -> list[str]:
        return str(position.board).replace(" ", "").splitlines()

    def drawing(self, position: _ChessPosition, seat: int | None) -> str:
        rows = [f"{8 - index}  {row}" for index, row in enumerate(str(position.board).splitlines())]
        return "\n".join([*rows, "", "   a b c d e f g h"])

    def content(self, position: _ChessPosition) -> str:
        return position.board.epd()

    def notation(self, position: _ChessPosition) -> str:
        return position.board.fen()

    def resumed_notation(self, position: _ChessPosition) -> str:
        return f"{position.board.epd()} 0 {position.board.fullmove_number}"

    def check_opening(self, text: str) -> None:
        """Refuse impossible rights to castle, which are all that marks a position of Chess960."""
        if text.lstrip().lower().startswith(START):
            return
        fields = _fields_of(text)[:4]
        if chess.Board(" ".join(fields)).status() & chess.Status.INVALID_CASTLING_RIGHTS:
            raise InputError(
                f"its castling rights, {shown(fields[2])}, do not fit its kings and rooks. "
                "Ludogen does not play Chess960. If this is standard chess, correct the rights."
            )

    def position_named(self, text: str) -> _ChessPosition:
        """Read FEN, or EPD. Of the operations of EPD, only the two counters matter."""
        fields = _fields_of(text)
        if len(fields) < 4:
            raise InputError("FEN and EPD start with the pieces, the side, castling and a square.")
        counters = [*takewhile(str.isdecimal, fields[4:6])]
        if not counters:
            operations = dict(re.findall(r"\b(hmvc|fmvn)\s+(\d+)", text))
            counters = [operations.get("hmvc", "0"), operations.get("fmvn", "1")]
        board = chess.Board(" ".join([*fields[:4], *counters]))
        if problems := board.status() & ~_HARMLESS:
            named = str(chess.Status(problems).name).lower().replace("_", " ").replace("|", ", ")
            raise InputError(f"no game can reach it ({named}).")
        return _ChessPosition(chess.Board(board.fen()))

    def inputs(self, sample: Sequence[Any]) -> Inputs:
        return _PieceFacts()


class _PieceFacts:
    """Which piece stands on each square, with the board turned so that a seat plays upwards."""

    size, most_active, microseconds = 12 * 64 + 1, 33, 80.0

    def active(self, position: _ChessPosition, seat: int) -> list[int]:
        board, own, flip = position.board, seat == 0, 56 * seat
        facts = [
            64 * (6 * (colour != own) + piece - 1) + (square ^ flip)
            for colour in chess.COLORS
            for piece in chess.PIECE_TYPES
            for square in chess.scan_forward(board.pieces_mask(piece, colour))
        ]
        return facts + [self.size - 1] * (board.turn == own)

    def names(self) -> list[str]:
        pieces = [f"{side} {name}" for side in ("my", "their") for name in chess.PIECE_NAMES[1:]]
        placed = [f"{piece} is on {square}" for piece in pieces for square in chess.SQUARE_NAMES]
        return [*placed, "I am to move"]


class Chess(StandardGame):
    """Chess, with positions in FEN and moves in standard algebraic notation."""

    name: ClassVar[str] = "chess"
    protocol: ClassVar[str] = "uci"

    play_on: bool = Field(
        False, description="Claim no draws, so that only checkmate and stalemate end a game."
    )

    def make_source(self) -> ChessRules:
        return ChessRules(self.play_on)

    @property
    def sparring(self) -> str:
        return "search:depth=2"

    def restore_counters(self, state: Array, earlier: Sequence[Array]) -> None:
        """Reach the position by moves from the earlier ones, so that repetitions count."""
        source, position_of = self.source, self.host.positions.of
        reversible = position_of(state).board.halfmove_clock
        first, *later = [*earlier[max(0, len(earlier) - reversible) :], state]
        walker = Position(self, first)
        for following in later:
            here, wanted = position_of(walker.state), position_of(following).key
            links = (move for move in walker.legal() if source.after(here, move).key == wanted)
            if (move := next(links, None)) is None:
                walker = Position(self, following)
            else:
                walker.play(move)
        state[:] = walker.state
