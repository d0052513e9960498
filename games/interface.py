"""What a game is: compiled rules over a row of integers, and a `Game` that describes them.

A game registers each rule for its own `NamedTuple` class, as in `@play.register(MyRules)`. The
`required` rules have no default, and the `optional` ones have the body that stands here. numba
compiles them, so they cannot create arrays, and their indices are not checked. A rule must give
the same result for the same arguments on every machine. These arguments recur:

    rules     the game's `NamedTuple` of options and tables, from `Game.make_rules`
    state     int64[state_size]: one position. Only `setup`, `play` and `redeal` may change it.
    history   int64[n]: the `state_hash` at the start and after each seat's move, with the current
              one last. It has at least the latest `Game.lookback`, if there are so many.
    moves     int64[max_moves]: room for a list of moves. A move is an integer of the game's choice.
    seat      a player's place at the table, from 0
    key       the source of all randomness, for `below` and `draw` in `ludogen.games.rng`

`ludogen check` tests a game against this contract.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Literal, get_args

from ludogen.games.core.arrays import local_row
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array, Dispatched, inline, optional, required
from ludogen.games.core.jit_cache import is_ours
from ludogen.games.core.options import Options
from ludogen.games.core.spec import format_spec, parse_spec
from ludogen.games.grid import CellFacts, Grid, moved_facts
from ludogen.games.rng import draw

CHANCE = -1
"""Whose turn it is when a die is to be rolled or cards are to be drawn."""

FULL_SCALE = 10_000
"""Features and estimates lie within plus or minus this."""

BASIC_FACTS = "basic"
"""The name of the set of facts that `list_active` lists. Every game has this set."""

MAX_PLIES = 100_000
"""A game that lasts longer than this is taken to be endless."""

MAX_SEATS = 6
"""The most players that can sit at one table."""

Interests = Literal["opposed", "shared", "mixed"]
"""How the seats' payoffs relate: they have a constant sum, they are all equal, or neither."""

# The most facts that can be true at once, in a game whose features follow from its facts.
_MOST_ACTIVE = 1024
# The binary digits of `FULL_SCALE`, for a game whose facts follow from its features.
_OCTAVES = 14


@required
def setup(rules: Any, state: Array, key: int) -> None:
    """Write the start of a game into the zeroed `state`. Any shuffle or deal comes from `key`."""


@required
def turn(rules: Any, state: Array) -> int:
    """Return the seat to move, or `CHANCE`. A seat may move several times in a row."""
    raise NotImplementedError


@required
def list_moves(rules: Any, state: Array, history: Array, moves: Array) -> int:
    """Write the legal moves into `moves`, and return how many: 0 exactly when the game is over.

    Each of a seat's moves is listed once. The moves of `CHANCE` are its outcomes, which are all
    equally likely, so repeat one to give it more weight.
    """
    raise NotImplementedError


@required
def play(rules: Any, state: Array, move: int) -> None:
    """Change `state` by making `move`, which is one of those that `list_moves` gave for it."""


@required
def place(rules: Any, state: Array, history: Array, seat: int) -> int:
    """Return how many seats came ahead of `seat` in a finished game.

    That is 0 for the winner, and for every seat in a draw. Seats that tie have the same place.
    """
    raise NotImplementedError


@required
def state_hash(rules: Any, state: Array) -> int:
    """Return a hash of the position, which fills `history` and keys a brain.

    It is equal for positions that the rules count as the same. It may leave out whose turn it is.
    """
    raise NotImplementedError


@optional
def payoff(rules: Any, state: Array, history: Array, seat: int) -> float:
    """Return what `seat` gains from a finished game, such as its points or the chips that it won.

    Register this, and give `Game.payoff_range`, if the size of a result matters. Players then seek
    the highest mean payoff, and `place` only says who won. Otherwise they seek the best place.
    """
    return 0.0


@optional
def is_cut_off(rules: Any, state: Array, history: Array) -> bool:
    """Return whether a finished game was stopped for its length, before its rules had ended it.

    Results say how many games ended so. `place` and `payoff` must still answer for them.
    """
    return False


@optional
def write_features(rules: Any, state: Array, seat: int, feature_set: int, out: Array) -> None:
    """Write what `seat` can see into the zeroed `out`, as the inputs of a tree network.

    `feature_set` counts through `Game.feature_sets`, which gives the length of `out`. Each feature
    lies within plus or minus `FULL_SCALE`. A network that values positions sees the one right after
    its own move, before chance has acted.

    A game needs this rule or `list_active`. By default there is a feature for each basic fact.
    """
    facts = local_row(_MOST_ACTIVE)
    for index in range(list_active(rules, state, seat, facts)):
        out[facts[index]] = FULL_SCALE


@optional
def list_active(rules: Any, state: Array, seat: int, out: Array) -> int:
    """Write the numbers of the facts that `seat` can see to be true into `out`; return how many.

    Facts are the yes-or-no inputs of a sparse network, such as "my king is on square 9". These
    are the set `BASIC_FACTS`. Each is below `Game.sparse_inputs`, `out` has room for
    `Game.max_active`, and a fact that is listed twice counts twice.

    By default, each feature of the first set that is not 0 gives one fact, which tells its sign and
    how many binary digits it has.
    """
    out[:] = 0
    write_features(rules, state, seat, 0, out)
    count = 0
    for feature in range(len(out)):
        value, octave = out[feature], 0
        while octave < _OCTAVES - 1 and abs(value) >> octave > 1:
            octave += 1
        if value:
            out[count] = (2 * feature + (value < 0)) * _OCTAVES + octave
            count += 1
    return count


@optional
def list_facts(rules: Any, state: Array, seat: int, fact_set: int, out: Array) -> int:
    """Write the true facts of one set into `out`, as `list_active` does, and return how many.

    `fact_set` counts through `Game.fact_sets`, from 0. The numbers are below that set's size, and
    there are at most `Game.max_active` of them. Only a game with several sets registers this
    rule, and for the set `BASIC_FACTS` it must call `list_active`.
    """
    return list_active(rules, state, seat, out)


@optional
def is_over(rules: Any, state: Array, history: Array, moves: Array) -> bool:
    """Return whether `list_moves` would find no move. `moves` is scratch space.

    Register this if there is a quicker way to tell than listing the moves.
    """
    return list_moves(rules, state, history, moves) == 0


@optional
def list_captures(rules: Any, state: Array, history: Array, moves: Array) -> int:
    """Write all the captures and at least one other legal move, if any; return how many.

    A search needs no more than that at its horizon, where most of its nodes are. Register this if
    it is quicker than `list_moves`. A capture is a move for which `is_capture` holds.
    """
    return list_moves(rules, state, history, moves)


@optional
def estimate(rules: Any, state: Array, seat: int) -> int:
    """Return a quick judgement of how well `seat` stands, such as its lead in material.

    It lies within plus or minus `FULL_SCALE`. Without it, `search` sees only wins and losses. In
    a game with payoffs it guesses the final one, and those limits are the ends of `payoff_range`.
    """
    return 0


@optional
def is_capture(rules: Any, state: Array, move: int) -> bool:
    """Return whether a legal move takes something for good.

    A limited search tries such moves first, and plays them out before it values a position.
    """
    return False


@optional
def search_key(rules: Any, state: Array) -> int:
    """Return the key of a position in a search's transposition table. It must cover the turn.

    The default hashes the whole state. Register this to leave out counters or caches that hardly
    affect a position's value: a search takes one value for all the positions that share a key.
    """
    key = 0
    for index, word in enumerate(state):
        # A sum, so that the words are mixed side by side rather than one after another.
        key += draw(word, index)
    return key


@optional
def move_slot(rules: Any, state: Array, move: int) -> int:
    """Return which of a policy network's outputs scores a legal move.

    It is below `Game.move_slots`, and differs for each legal move of a position.
    """
    return move


@optional
def redeal(rules: Any, state: Array, seat: int, key: int) -> None:
    """Shuffle, in `state`, all that `seat` cannot see. A game with secrets must register this.

    The result may depend only on what the seat can see and on `key`, or a player could cheat.
    """


@inline
def scaled_count(count: int, most: int) -> int:
    """Return a count as a feature: held within plus or minus `most`, which maps to `FULL_SCALE`."""
    return max(-most, min(count, most)) * (FULL_SCALE // most)


class Game(Options):
    """A game with its options: its name, its sizes, its notation and the way to its rules.

    A subclass declares its options as pydantic fields, and an instance never changes. It must give
    `name` and the abstract members, and the sizes of whichever inputs it registers: `feature_sets`
    for `write_features`, `sparse_inputs` and `max_active` for `list_active`, and `fact_sets` for
    `list_facts`. A size may be a `ClassVar`, or a property that follows the options.
    """

    name: ClassVar[str]
    """The name in specs, in lower case."""

    version: ClassVar[int] = 1
    """The version of the rules. Raise it when the same seed and moves would give another game."""

    inputs_version: ClassVar[int] = 1
    """The version of the features, facts and move slots. Raise it when any changes its meaning.

    Champions and evolution runs depend on it. Records, brains and tournaments do not.
    """

    has_chance: ClassVar[bool] = False
    """Whether dice or a deal vary the games. Otherwise matches start from random openings."""

    has_secrets: ClassVar[bool] = False
    """Whether a seat cannot see everything. Such a game registers `redeal`."""

    opening_plies: ClassVar[int] = 4
    """How many random moves open each game of a match, if the game has no chance."""

    benchmark: ClassVar[str] = "search:depth=2"
    """The spec of the player against which runs are measured by default."""

    max_chance_run: ClassVar[int] = 3
    """The most turns that chance may take in a row."""

    max_text: ClassVar[int] = 4096
    """The most characters in a position's notation."""

    display_class: ClassVar[Any] = None
    """A subclass of `Display`, if people should get more than `draw_board` and the moves' names."""

    @abstractmethod
    def make_rules(self) -> Any:
        """Return the `NamedTuple` of integers and arrays for which the rules are registered."""

    @cached_property
    def rules(self) -> Any:
        """The result of `make_rules`, made once. It is the first argument of every rule."""
        return self.make_rules()

    @property
    @abstractmethod
    def state_size(self) -> int:
        """The number of integers in a state."""

    @property
    @abstractmethod
    def max_moves(self) -> int:
        """The most moves, or outcomes of chance, that `list_moves` writes."""

    @property
    def feature_sets(self) -> Mapping[str, int]:
        """The name and size of each set of features. The first is the default."""
        return {"facts": self.sparse_inputs}

    @property
    def sparse_inputs(self) -> int:
        """How many basic facts there are, for `list_active` to choose from."""
        return 2 * _OCTAVES * self.max_active

    @property
    def fact_sets(self) -> Mapping[str, int]:
        """The name and size of each set of facts. The first is the game's best, and the default.

        One of them is `BASIC_FACTS`, with the size `sparse_inputs`. See `list_facts`.
        """
        return {BASIC_FACTS: self.sparse_inputs}

    @property
    def max_active(self) -> int:
        """The most facts that can be true at once, in any set of facts."""
        return next(iter(self.feature_sets.values()), 0)

    @property
    def slowness(self) -> int:
        """How many times slower the rules are than compiled ones. Default budgets shrink by it."""
        return 1

    @property
    def prefetches_children(self) -> bool:
        """Whether `prefetch_children` makes the rules answer faster."""
        return False

    def prefetch_children(self, states: Array, moves: Array, counts: Array, rows: Array) -> int:
        """Prepare to be asked about the position after each move, and its mover's facts.

        The arrays have a state, its moves and their count in each row. Returns for how many of
        the first `rows` it has prepared.
        """
        return len(rows)

    @property
    def sparring(self) -> str:
        """The spec of the player against which runs evolve by default."""
        return self.benchmark

    def fact_names(self) -> list[str]:
        """Return what each basic fact says, in the order of their numbers, or nothing.

        Networks store these names, so that their weights can follow the facts through an edit.
        """
        return []

    @property
    def grid(self) -> Grid | None:
        """The board, if it has one of squares or hexagons. The game then gives `cell_contents`."""
        return None

    def cell_contents(self, state: Array, seat: int | None) -> list[str]:
        """Return what is on each cell of the grid, as `seat` may know it, or in truth for `None`.

        An empty cell is "". A piece has the same name whoever looks at it, such as "X".
        """
        return []

    def cell_facts(self, fact_set: str) -> Sequence[CellFacts]:
        """Return the facts of a set that belong to cells. Patterns are derived from them."""
        return ()

    @property
    def symmetries(self) -> Sequence[str]:
        """The flips and turns of the grid under which the rules stay the same, but the identity.

        Each is a name from `Grid.possible_symmetries`, such as "turn 180, swap seats". The image
        of a position has the same value to a seat, or with seats swapped, to the other seat.
        """
        return ()

    def fact_images(self, fact_set: str, symmetry: str) -> Array | None:
        """Return the number that each fact of a set has in a position's image, or -1 if unknown.

        Networks train on these images. `None` says that there is nothing to gain, as when the
        facts set the board upright themselves. By default the facts of `cell_facts` move with
        their cells and all others stay, which suits facts that tell "mine" from "theirs".
        """
        if not (self.grid and (cell_facts := self.cell_facts(fact_set))):
            return None
        return moved_facts(cell_facts, self.fact_sets[fact_set], self.grid.symmetry(symmetry))

    def image_of(self, start: Array, symmetry: str) -> Array:
        """Return the image of a state from `setup`, so that `ludogen check` can test a symmetry.

        By default the start is its own image.
        """
        return start

    @property
    def has_old_inputs(self) -> bool:
        """Whether its facts are those of release 0.2.0, which the rules give as set number 1."""
        return False

    def with_old_inputs(self, are_old: bool) -> "Game":
        """Return the game with the facts of release 0.2.0, or with today's, if those differ."""
        return self

    @property
    def seats(self) -> int:
        """How many players sit at the table, from 1 to `MAX_SEATS`. A lone seat needs payoffs."""
        return 2

    @property
    def payoff_range(self) -> tuple[float, float] | None:
        """A low and a high payoff, in a game that registers `payoff`, and otherwise `None`.

        It is the scale on which searches and networks work, so it should span the payoffs that
        are common. A payoff beyond it still counts in full. Two opponents' payoffs must lie
        equally far from its middle.
        """
        return None

    @property
    def interests(self) -> Interests:
        """How the seats' payoffs relate, which a search relies on. "mixed" is never wrong.

        A game without payoffs is "opposed", since one seat's better place is another's worse.
        """
        return "shared" if self.seats == 1 else "mixed" if self.has_payoffs else "opposed"

    @property
    def has_payoffs(self) -> bool:
        """Whether players seek the highest `payoff`, rather than the best `place`."""
        return self.payoff_range is not None

    @property
    def has_estimate(self) -> bool:
        """Whether `estimate` tells anything."""
        return estimate.is_registered(type(self.rules))

    @property
    def lookback(self) -> int:
        """How many of the latest positions the rules need in `history`."""
        return 0

    @property
    def move_slots(self) -> int:
        """The number of outputs of a policy network: see `move_slot`."""
        return self.max_moves

    @abstractmethod
    def format_position(self, state: Array, seat: int | None) -> str:
        """Return one line that holds what `seat` may know of `state`, or all of it for `None`."""

    @abstractmethod
    def parse_position(self, text: str) -> Array:
        """Return the state for a line of `format_position`, with any unseen parts filled in.

        Raises `InputError` for other text, and for a position that would overflow a size.
        """

    @abstractmethod
    def format_move(self, state: Array, move: int) -> str:
        """Return one word for a legal move or an outcome of chance, unlike those of the others."""

    def format_seen_move(self, state: Array, move: int, seat: int) -> str:
        """Return a legal move's name as `seat` learns it, or "?" if the move is secret from it."""
        return self.format_move(state, move)

    def parse_move(self, state: Array, legal: Sequence[int], text: str) -> int:
        """Return the move among `legal` that `text` names, in any case. Raises `InputError`."""
        wanted = text.strip().lower()
        for move in legal:
            if self.format_move(state, move).lower() == wanted:
                return move
        names = dict.fromkeys(self.format_move(state, move) for move in legal)
        raise InputError(f"{text[:40]!r} is not legal here. The moves are: {', '.join(names)}.")

    def draw_board(self, state: Array, seat: int | None) -> str:
        """Return the position as lines of text, with only what `seat` may know, or all."""
        return self.format_position(state, seat)

    def restore_counters(self, state: Array, earlier: Sequence[Array]) -> None:
        """Set in a parsed `state` what the rules count and the notation omits.

        `earlier` holds the states before it, oldest first, and may be empty.
        """

    @property
    def spec(self) -> str:
        """The text that names this game with its options, such as `crusher:size=4`."""
        return format_spec(self.name, self.changed_options())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.spec == self.spec

    def __hash__(self) -> int:
        return hash((type(self), self.spec))

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a built-in game as its class and spec. The registry sends users' games itself."""
        if not is_ours(type(self)):
            raise unportable(type(self))
        return _rebuilt, (type(self), self.spec)


@lru_cache(maxsize=64)
def _rebuilt(kind: type[Game], spec: str) -> Game:
    return kind.checked(parse_spec(spec)[1], f"Game {kind.name}")


def unportable(kind: type[Game]) -> InputError:
    """Return the error for a class of game that another process could not load."""
    return InputError(
        f"The game {kind.__qualname__} was defined in {kind.__module__}, so it can be played in "
        "this process but not stored or sent to workers as it is. Pass it to a function of "
        'ludogen.cluster.api, or put it in a file of its own and use load_game("FILE.py").'
    )


def missing_rules(game: Game) -> str | None:
    """Return a message on the rules or sizes that the game lacks, or `None` if it is whole."""
    kind = type(game.rules)
    if not (isinstance(game.rules, tuple) and hasattr(kind, "_fields")):
        return f"make_rules should return a NamedTuple, not {kind.__name__}."
    needed: list[Dispatched] = [setup, turn, list_moves, play, place, state_hash]
    needed += [] if write_features.is_registered(kind) else [list_active]
    needed += [redeal] if game.has_secrets else []
    needed += [payoff] if game.has_payoffs or game.seats == 1 else []
    missing = [rule.__name__ for rule in needed if not rule.is_registered(kind)]
    if not missing:
        return _misfit_payoffs(game, kind) or _misfit_inputs(game, kind)
    return (
        f"{kind.__qualname__} has no registered {', '.join(missing)}. Write each as a function "
        f"under a line such as @{missing[0]}.register({kind.__qualname__})."
    )


def _misfit_payoffs(game: Game, kind: type) -> str | None:
    """`payoff` needs its range, unless the class of game decides that for each set of options."""
    span = game.payoff_range
    if payoff.is_registered(kind) and type(game).payoff_range is Game.payoff_range:
        return f"{type(game).__name__} lacks payoff_range, which payoff needs."
    if span is None:
        return "A game for one seat needs a payoff_range." if game.seats == 1 else None
    if not (isinstance(span, tuple) and len(span) == 2 and 0 < span[1] - span[0] < math.inf):
        return f"payoff_range should be a low payoff and a higher one, like (0, 100), not {span}."
    if game.interests not in get_args(Interests):
        return f'interests should be "opposed", "shared" or "mixed", not {game.interests!r}.'
    return None


def _misfit_inputs(game: Game, kind: type) -> str | None:
    """Each kind of input needs both its rule and its sizes, or neither of them."""
    sizes: dict[str, Dispatched] = {
        "feature_sets": write_features,
        "sparse_inputs": list_active,
        "max_active": list_active,
        "fact_sets": list_facts,
    }
    for size, rule in sizes.items():
        is_given = getattr(type(game), size, None) is not getattr(Game, size)
        if is_given and not rule.is_registered(kind):
            return (
                f"{kind.__qualname__} has no registered {rule.__name__}. Write it, or leave "
                f"{size} out too."
            )
        if rule.is_registered(kind) and not is_given:
            return f"{type(game).__name__} lacks {size}, which {rule.__name__} needs."
    if list_facts.is_registered(kind) and game.fact_sets.get(BASIC_FACTS) != game.sparse_inputs:
        return f"fact_sets should include {BASIC_FACTS!r}, with the size of sparse_inputs."
    if not write_features.is_registered(kind) and game.max_active > _MOST_ACTIVE:
        return f"max_active is over {_MOST_ACTIVE}, so the game needs write_features too."
    return None
