"""What a game is: compiled rules over a row of integers, and a `Game` that describes them.

Every rule takes the game's own `NamedTuple` of options and tables as its first argument, and is
registered for that class: `@play.register(MyRules)`. The other arguments are

    state     int64[state_size]  one position; `setup` receives it zeroed
    history   int64[n]           `state_hash` at the start and after each seat's move, the current
                                 position last; at least the latest `lookback`, if there are so many
    moves     int64[max_moves]   room for a list of moves, which are integers of the game's choice
    key       int                a key for `ludogen.games.rng`
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar

from ludogen.games.core.arrays import local_row
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array, Dispatched, optional, required
from ludogen.games.core.jit_cache import is_ours
from ludogen.games.core.options import Options
from ludogen.games.core.spec import format_spec, parse_spec
from ludogen.games.rng import draw

CHANCE = -1
"""Whose turn it is when a die is to be rolled or cards are to be drawn."""

FULL_SCALE = 10_000
"""Features and estimates lie within plus or minus this."""

BASIC_FACTS = "basic"
"""The name of the set of facts that `list_active` lists. Every game has this set."""

MAX_CHANCE_RUN = 3
"""The most turns that chance may take in a row, unless the game says otherwise."""

MAX_PLIES = 100_000
"""A game that lasts longer than this is taken to be endless."""

# For a game with only one kind of inputs: the room for its facts, and a feature's ranges of size.
_MOST_ACTIVE, _OCTAVES = 1024, 14


@required
def setup(rules: Any, state: Array, key: int) -> None:
    """Write the start of a game, shuffled or dealt by `key`."""


@required
def turn(rules: Any, state: Array) -> int:
    """The seat to move, from 0, or `CHANCE`. A seat may move several times in a row."""
    raise NotImplementedError


@required
def list_moves(rules: Any, state: Array, history: Array, moves: Array) -> int:
    """Write the legal moves and return how many: none if, and only if, the game is over.

    The moves of `CHANCE` are its outcomes, all equally likely; repeat one to give it weight.
    """
    raise NotImplementedError


@required
def play(rules: Any, state: Array, move: int) -> None:
    """Make a legal move, in place."""


@required
def place(rules: Any, state: Array, history: Array, seat: int) -> int:
    """In a finished game, how many seats came ahead of `seat`. A draw is 0 for all."""
    raise NotImplementedError


@required
def state_hash(rules: Any, state: Array) -> int:
    """A hash that is equal for positions that the rules count as the same, on any machine."""
    raise NotImplementedError


@optional
def write_features(rules: Any, state: Array, seat: int, feature_set: int, out: Array) -> None:
    """Describe what `seat` can see in the zeroed `out`, within `FULL_SCALE`.

    `feature_set` counts through `Game.feature_sets`. A network that values positions sees the
    one right after its own move, before chance has acted.

    A game needs this or `list_active`. By default there is a feature for each fact.
    """
    facts = local_row(_MOST_ACTIVE)
    for index in range(list_active(rules, state, seat, facts)):
        out[facts[index]] = FULL_SCALE


@optional
def list_active(rules: Any, state: Array, seat: int, out: Array) -> int:
    """Write the numbers of the yes-or-no facts that `seat` can see to be true; return how many.

    These are a sparse network's inputs, such as "my king is on square 9". They are below
    `Game.sparse_inputs`, at most `Game.max_active`, and one listed twice counts twice.

    By default, each feature of the first set that is not 0 gives one: for its sign, and for the
    number of binary digits that it has.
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
    """Whether `list_moves` would find none. Register one if there is a quicker way to tell."""
    return list_moves(rules, state, history, moves) == 0


@optional
def list_captures(rules: Any, state: Array, history: Array, moves: Array) -> int:
    """As `list_moves`, but it may stop after the captures and one other move, if that is quicker.

    A search needs no more at its horizon, where most of its nodes are.
    """
    return list_moves(rules, state, history, moves)


@optional
def estimate(rules: Any, state: Array, seat: int) -> int:
    """A quick judgement of how well `seat` stands, within `FULL_SCALE`, such as material."""
    return 0


@optional
def is_capture(rules: Any, state: Array, move: int) -> bool:
    """Whether a legal move takes something for good. A search tries these first, and plays them
    out before it values a position."""
    return False


@optional
def search_key(rules: Any, state: Array) -> int:
    """A hash by which a search knows a position again. Unlike `state_hash` it covers the turn.

    Register one if a state also holds counters or caches that hardly affect its value.
    """
    key = 0
    for index, word in enumerate(state):
        # A sum, so that the words are mixed side by side rather than one after another.
        key += draw(word, index)
    return key


@optional
def move_slot(rules: Any, state: Array, move: int) -> int:
    """Which of a policy network's `Game.move_slots` outputs scores a legal move."""
    return move


@optional
def redeal(rules: Any, state: Array, seat: int, key: int) -> None:
    """Shuffle what `seat` cannot see. The result may depend only on its view and on `key`."""


class Game(Options):
    """A game with its options, which are the pydantic fields of a subclass.

    The sizes below may be class attributes (`ClassVar`), or properties that follow the options.
    """

    name: ClassVar[str]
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
    """The length of a random opening, in a game without chance."""

    benchmark: ClassVar[str] = "search:depth=2"
    """The player against which runs are measured, unless told otherwise."""

    max_chance_run: ClassVar[int] = MAX_CHANCE_RUN
    max_text: ClassVar[int] = 4096
    """The most characters in a position's notation."""

    display_class: ClassVar[Any] = None
    """A subclass of `Display`, if people should get more than `draw_board` and the moves' names."""

    @abstractmethod
    def make_rules(self) -> Any:
        """The `NamedTuple` of integers and arrays for which this game's rules are registered."""

    @cached_property
    def rules(self) -> Any:
        return self.make_rules()

    @property
    @abstractmethod
    def state_size(self) -> int:
        """The number of integers in a state."""

    @property
    @abstractmethod
    def max_moves(self) -> int:
        """The room that `list_moves` needs."""

    @property
    def feature_sets(self) -> Mapping[str, int]:
        """The name and size of each set of network inputs. The first is the default."""
        return {"facts": self.sparse_inputs}

    @property
    def sparse_inputs(self) -> int:
        """How many facts `list_active` has to choose from."""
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
        """About how many times less a run should play by default, for rules that are slow."""
        return 1

    @property
    def sparring(self) -> str:
        """The player against which runs evolve, unless told otherwise."""
        return self.benchmark

    def fact_names(self) -> list[str]:
        """What each of `list_active`'s numbers says, if the game can tell."""
        return []

    @property
    def seats(self) -> int:
        return 2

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
        """One line that holds what `seat` may know, or everything if it is `None`."""

    @abstractmethod
    def parse_position(self, text: str) -> Array:
        """The state for `text`, with any unseen parts filled in. Raises `InputError`."""

    @abstractmethod
    def format_move(self, state: Array, move: int) -> str:
        """A word for a legal move or an outcome of chance, unlike that of any other."""

    def parse_move(self, state: Array, legal: Sequence[int], text: str) -> int:
        """The one of `legal` that `text` names. Raises `InputError`."""
        names = {self.format_move(state, move): move for move in legal}
        for name, move in names.items():
            if name.lower() == text.strip().lower():
                return move
        raise InputError(f"{text[:40]!r} is not legal here. The moves are: {', '.join(names)}.")

    def draw_board(self, state: Array, seat: int | None) -> str:
        """The position as lines of text for a person."""
        return self.format_position(state, seat)

    def restore_counters(self, state: Array, earlier: Sequence[Array]) -> None:
        """Work out from the earlier states whatever the rules count and the notation omits."""

    @property
    def spec(self) -> str:
        return format_spec(self.name, self.changed_options())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.spec == self.spec

    def __hash__(self) -> int:
        return hash((type(self), self.spec))

    def __reduce__(self) -> tuple[Any, ...]:
        """For a built-in game. The registry tells `copyreg` how those that it loads travel."""
        if not is_ours(type(self)):
            raise unportable(type(self))
        return _rebuilt, (type(self), self.spec)


@lru_cache(maxsize=64)
def _rebuilt(kind: type[Game], spec: str) -> Game:
    return kind.checked(parse_spec(spec)[1], f"Game {kind.name}")


def unportable(kind: type[Game]) -> InputError:
    return InputError(
        f"The game {kind.__qualname__} was defined in {kind.__module__}, so it can be played in "
        "this process but not stored or sent to workers as it is. Pass it to a function of "
        'ludogen.cluster.api, or put it in a file of its own and use load_game("FILE.py").'
    )


def missing_rules(game: Game) -> str | None:
    """What the game has yet to register, if anything, and how."""
    kind = type(game.rules)
    if not (isinstance(game.rules, tuple) and hasattr(kind, "_fields")):
        return f"make_rules should return a NamedTuple, not {kind.__name__}."
    needed: list[Dispatched] = [setup, turn, list_moves, play, place, state_hash]
    needed += [] if write_features.is_registered(kind) else [list_active]
    needed += [redeal] if game.has_secrets else []
    missing = [rule.__name__ for rule in needed if not rule.is_registered(kind)]
    if not missing:
        return _misfit_inputs(game, kind)
    return (
        f"{kind.__qualname__} has no registered {', '.join(missing)}. Write each as a function "
        f"under a line such as @{missing[0]}.register({kind.__qualname__})."
    )


def _misfit_inputs(game: Game, kind: type) -> str | None:
    """A kind of inputs has both its rule and its sizes, or neither and follows from the other."""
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
