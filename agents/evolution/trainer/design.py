"""A learner's design: the settings that are its genes, and how designs are crossed and mutated.

The best design differs between games by hundreds of Elo, and no gradient points to it. So the
founders of a run have very different designs, and games decide among them and their children.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from ludogen.agents.evolution.population import Genes
from ludogen.agents.evolution.recipe import is_tactical
from ludogen.agents.evolution.trainer.costs import (
    Costs,
    is_luck_cheap_to_remove,
    is_slow,
    survey_of,
)
from ludogen.agents.evolution.trainer.settings import SelfPlaySettings
from ludogen.agents.learning.self_play import can_abandon
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import BLOCK, hidden_step
from ludogen.agents.networks.sparse.images import symmetry_images
from ludogen.agents.networks.sparse.patterns import pattern_families, patterns_fit
from ludogen.agents.search.options import NETWORK_TUNING, Tuning
from ludogen.games.rng import Stream


@dataclass(frozen=True)
class Design:
    """A learner's genes. Each is a setting, which `settings.py` describes."""

    nodes: int = 1
    exploration: float = 0.04
    extra_plies: int = 0
    abandon: bool = False
    trace: float = 0.8
    discount: float = 1.0
    remove_luck: bool = False
    futility: float = NETWORK_TUNING.futility
    reduction: int = NETWORK_TUNING.reduction
    reuse: float = 3.0
    batch: int = 1024
    symmetries: str = "board"
    hidden: int = BLOCK
    patterns: tuple[str, ...] = ()

    @property
    def genes(self) -> Genes:
        """Each gene's value, by the key of its setting."""
        return tuple((f"{_GENES[name].table}.{name}", value) for name, value in vars(self).items())

    @property
    def playing_genes(self) -> Genes:
        """The genes that change the games of self-play, or their targets."""
        return tuple(gene for gene in self.genes if gene[0].startswith("play."))

    def with_genes(self, genes: Genes) -> Self:
        """Return a copy with the values of those `genes` that are a design's."""
        values = {key.partition(".")[2]: value for key, value in genes if "." in key}
        design = replace(self, **values)
        return replace(design, patterns=tuple(design.patterns))

    @property
    def tuning(self) -> Tuning:
        """The margins of its search."""
        return Tuning(self.futility, self.reduction)

    def in_words(self) -> str:
        """Describe it for a person, as a phrase."""
        search = f"{self.nodes:,} nodes of search a move" if self.nodes > 1 else "no search"
        reach = f"a trace of {self.trace:g} and a discount of {self.discount:g}"
        images = {"none": "", "board": "symmetric images of ", "all": "all symmetric images of "}
        patterns = f" that also read {' and '.join(self.patterns)}" if self.patterns else ""
        luck = ", and the dice's luck taken out" if self.remove_luck else ""
        return (
            f"{self.hidden} hidden units{patterns}; self-play with {search}, "
            f"{self.exploration:.1%} random moves, {reach}{luck}; training {self.reuse:g} times "
            f"on {images[self.symmetries]}each position, in batches of {self.batch:,}"
        )


@dataclass(frozen=True)
class _Gene:
    table: str
    """The table of settings that it is in."""
    odds: int
    """How often it is the one that mutates, relative to the others."""
    steps: tuple[Any, ...] = ()
    """Its values in order. A mutation moves it to the next one, up or down."""


_GENES = {
    "nodes": _Gene("play", 8, (1, 80, 250, 800)),
    "exploration": _Gene("play", 1, (0.003, 0.015, 0.04, 0.1)),
    "extra_plies": _Gene("play", 1, (0, 6, 14)),
    "abandon": _Gene("play", 1, (False, True)),
    "trace": _Gene("play", 8, (0.55, 0.8, 0.92, 0.97)),
    "discount": _Gene("play", 1, (0.99, 0.997, 0.999, 1.0)),
    "remove_luck": _Gene("play", 3, (False, True)),
    "futility": _Gene("play", 1, (400, 600, 900, 1300)),
    "reduction": _Gene("play", 1, (15, 25, 45)),
    "reuse": _Gene("learning", 5, (1.5, 3.0, 8.0, 20.0)),
    "batch": _Gene("learning", 6, (256, 512, 1024, 2048, 4096, 8192, 16_384)),
    "symmetries": _Gene("learning", 3),
    "hidden": _Gene("network", 6),
    "patterns": _Gene("network", 10),
}
AGEING_GENES = ("patterns", "trace", "batch", "hidden", "nodes")
"""Challenges try these genes in this order, because their best values change with training."""
# These genes only work together, so a child takes them all from one parent.
_LINKED = ("exploration", "extra_plies", "abandon", "trace", "discount")

# The founders' styles. Each is the best known for some kind of game, and no single mutation leads
# from one to another.
_SEARCHED = Design(nodes=80, extra_plies=6, abandon=True, discount=0.997, reuse=8.0, batch=512)
_UNSEARCHED = Design(extra_plies=6, discount=0.997)
# A result reaches hundreds of moves back, and random moves seldom end a game early.
_FAR_SIGHTED = Design(exploration=0.003, trace=0.97, discount=0.999)
_AVERAGING = Design(reuse=1.5, batch=4096)
_WITHOUT_LUCK = Design(remove_luck=True)
# Where the rules are slow, a position costs far more to play than to train on.
_FRUGAL = Design(reuse=8.0, batch=256)
# If an unsearched move costs more than so many examples of training, the unsearched founder reuses
# positions as often as the searched one.
_DEAR_MOVE_IN_EXAMPLES = 12

# A search needs so many nodes for each legal move, to see more than valuing each move does.
_LEAST_NODES_PER_CHOICE = 4
# In a game whose random games have more moves than this, a short trace seldom reaches the result.
_LONG_GAME = 100

_DEFAULT_MOST_HIDDEN = 4 * BLOCK
# A champion's file has room for so many.
_MOST_WEIGHTS = 10**7
_MOST_TRIES = 30


class GenePool:
    """The designs that a run allows.

    A gene is fixed if the user gave its setting, or if it would change nothing in this game.
    """

    def __init__(self, settings: SelfPlaySettings, architecture: SparseArchitecture) -> None:
        self._settings, self._architecture = settings, architecture
        given = {
            name: getattr(getattr(settings, gene.table), name) for name, gene in _GENES.items()
        }
        self._steps = {name: gene.steps for name, gene in _GENES.items()}
        self._steps |= {"hidden": self._widths(), "symmetries": self._symmetries()}
        self._steps["nodes"] = self._searches()
        if not is_tactical(architecture.game):
            # A long trace learns fastest at first, and would win the race. Later it only adds the
            # noise of the dice or the cards.
            self._steps["trace"] = tuple(
                step for step in self._steps["trace"] if step <= Design.trace
            )
        self._fixed = self._idle_genes()
        self._fixed |= {name: value for name, value in given.items() if value is not None}
        if settings.network.most_hidden is not None:
            self._fixed.pop("hidden", None)
        if not can_abandon(architecture.game) or settings.brain.enabled:
            # A brain learns from how games ended, so a run that keeps one plays them all out.
            self._fixed["abandon"] = False

    @property
    def first(self) -> Design:
        """The design that is likeliest to suit the game, which a lone learner has."""
        return self._styles()[0]

    @property
    def widest(self) -> int:
        """The most hidden units that a learner may come to have."""
        return self._steps["hidden"][-1]

    def allowed(self, design: Design) -> Design:
        """Return a design with this run's fixed genes. Its network is never made narrower."""
        hidden = max(design.hidden, self._steps["hidden"][0])
        return replace(replace(design, **self._fixed), hidden=hidden)

    def founders(self, count: int, stream: Stream) -> list[Design]:
        """Return up to `count` different designs: each style, and then those with other inputs."""
        styles = self._styles()
        found = list(dict.fromkeys([*styles, *self._with_other_inputs(styles)]))[:count]
        # Mutants fill any places that are left.
        for parent in (found * count)[: count - len(found)]:
            found += filter(None, [self.child_of([parent], found, stream)])
        return found

    def child_of(
        self, parents: Sequence[Design], taken: Collection[Design], stream: Stream
    ) -> Design | None:
        """Cross one or two designs and mutate the result. Return `None` if it is always taken."""
        for _ in range(_MOST_TRIES):
            child = self._crossed(parents[0], parents[-1], stream)
            if child in taken and self._settings.population.mutation:
                child = self._mutated(child, stream)
            if stream.chances(self._settings.population.mutation, 1)[0]:
                child = self._mutated(child, stream)
            if child not in taken:
                return child
        return None

    def with_other_search(self, design: Design) -> Design:
        """Return a design with searched games if it has none, and otherwise with no search."""
        if "nodes" in self._fixed:
            return design
        return self._moved(design, "nodes", self._steps["nodes"][1] if design.nodes == 1 else 1)

    def ageing_mutants(self, design: Design, name: str) -> list[Design]:
        """Return the mutants in one of the `AGEING_GENES` that tend to suit an older network.

        It gains from more inputs and units, from deeper searches, and from less noise. Without
        luck a long trace adds little noise, and lets it find out what wins long games.
        """

        def suits(value: Any) -> bool:
            now = getattr(design, name)
            if name == "trace" and not is_tactical(self._architecture.game):
                return bool(value < now)
            return bool(len(value) > len(now) if name == "patterns" else value > now)

        if name == "trace" and self._is_long and design.trace < _FAR_SIGHTED.trace:
            # The genes of this style only pay together, so a child takes them all at once.
            keys = {*_LINKED, "nodes", "reuse", "batch"} - self._fixed.keys()
            style = replace(design, **{key: getattr(_FAR_SIGHTED, key) for key in keys})
            return [style] if "trace" in keys else []
        values = [] if name in self._fixed else self._neighbours(design, name)
        return [self._moved(design, name, value) for value in values if suits(value)]

    def pays_late(self, mutant: Design, parent: Design) -> bool:
        """Return whether a mutation gains more in the long run than a few seasons can show."""
        return mutant.hidden > parent.hidden or (self._is_long and mutant.trace > parent.trace)

    @property
    def _is_long(self) -> bool:
        """Whether games are long, without luck, and quick enough to learn from whole results."""
        game = self._architecture.game
        return is_tactical(game) and not is_slow(game) and survey_of(game).plies > _LONG_GAME

    def _styles(self) -> list[Design]:
        game, searched = self._architecture.game, replace(_SEARCHED, nodes=self._steps["nodes"][1])
        if is_slow(game):
            styles = [_FRUGAL, replace(searched, batch=256), replace(_FAR_SIGHTED, batch=256)]
        elif is_tactical(game):
            costs = Costs(replace(self._architecture, patterns=()), BLOCK)
            is_dear = costs.move(1) > _DEAR_MOVE_IN_EXAMPLES * costs.example(_SEARCHED.batch)
            reusing = replace(_UNSEARCHED, reuse=_SEARCHED.reuse, batch=_SEARCHED.batch)
            styles = [searched, reusing if is_dear else _UNSEARCHED, _FAR_SIGHTED]
            if searched != _SEARCHED and self._fixed.get("nodes", 1) == 1:
                # With so many legal moves, a search is dear and shallow.
                styles[:2] = styles[1], styles[0]
        elif game.has_secrets:
            styles = [_AVERAGING, Design()]
        else:
            styles = [_WITHOUT_LUCK, Design(), _AVERAGING]
        styles = [each for each in styles if each.trace in self._steps["trace"]]
        narrowest = self._steps["hidden"][0]
        images = "board" if "board" in self._steps["symmetries"] else "none"
        return [self.allowed(replace(each, hidden=narrowest, symmetries=images)) for each in styles]

    def _with_other_inputs(self, styles: Sequence[Design]) -> Iterator[Design]:
        """Yield one style with each family of patterns, so that nothing else sets them apart.

        It is the first without a search, whose many positions show soonest what a family is worth.
        """
        style = min(styles, key=lambda each: each.nodes)
        changes: list[dict[str, Any]] = [{"patterns": (family,)} for family in self._families()]
        # Images that swap the seats help a young network and may hold back an older one. So where
        # the board has images of its own, only a later mutation tries them.
        if self._steps["symmetries"] == ("all", "none"):
            changes.insert(2, {"symmetries": "all"})
        return (self.allowed(replace(style, **change)) for change in changes)

    def _crossed(self, first: Design, second: Design, stream: Stream) -> Design:
        """Return a mix of two designs, with the width and the search of the first."""
        groups = [_LINKED, *((name,) for name in _GENES if name not in _LINKED)]
        chosen = [name for group in groups if stream.integer(2) for name in group]
        genes = {name: value for name, value in asdict(second).items() if name in chosen}
        patterns = self._ordered({*first.patterns, *genes.get("patterns", ())})
        patterns = patterns if self._fit(patterns) else first.patterns
        return replace(
            replace(first, **genes), hidden=first.hidden, nodes=first.nodes, patterns=patterns
        )

    def _mutated(self, design: Design, stream: Stream) -> Design:
        options = {name: self._neighbours(design, name) for name in _GENES.keys() - self._fixed}
        names = [
            name for name, gene in _GENES.items() if options.get(name) for _ in range(gene.odds)
        ]
        if not names:
            return design
        name = names[stream.integer(len(names))]
        return self._moved(design, name, options[name][stream.integer(len(options[name]))])

    def _moved(self, design: Design, name: str, value: Any) -> Design:
        """Return a design with one gene changed, and a step in each that must follow it."""
        mutant, followers = replace(design, **{name: value}), dict[str, int]()
        if name == "trace" and is_tactical(self._architecture.game):
            # A result reaches further back only if it is less discounted and less often cut off.
            followers = {"discount": 1, "exploration": -1}
            if value > design.trace and design.discount >= _FAR_SIGHTED.discount:
                # With no discount at all, a network is in no hurry to end a game that it has won.
                del followers["discount"]
        elif name == "nodes" and 1 in (value, design.nodes):
            # A long trace gains nothing from games that are cut short.
            followers = {"abandon": 1} if design.trace <= _SEARCHED.trace or value == 1 else {}
            # Searched positions are few and dear, so they are reused more and in smaller batches.
            # Reuse and batch follow only if they still suit the old kind of search.
            if (design.reuse < _SEARCHED.reuse) == (design.nodes == 1):
                followers |= {"reuse": 1, "batch": -1}
        for follower in followers.keys() - self._fixed:
            direction = followers[follower] * (1 if value > getattr(design, name) else -1)
            for step in self._neighbours(design, follower):
                if (step - getattr(design, follower)) * direction > 0:
                    mutant = replace(mutant, **{follower: step})
        return mutant

    def _neighbours(self, design: Design, name: str) -> list[Any]:
        """Return the values to which one gene may mutate."""
        value, steps = getattr(design, name), self._steps[name]
        if name == "patterns":
            toggled = (self._ordered({*value} ^ {family}) for family in self._families())
            return [*filter(self._fit, toggled)]
        if name == "symmetries":
            return [other for other in steps if other != value]
        # A network that loses units forgets, so it only ever widens.
        below = [] if name == "hidden" else [step for step in steps if step < value]
        return [*below[-1:], *[step for step in steps if step > value][:1]]

    def _idle_genes(self) -> dict[str, Any]:
        """Return the genes that can do no good in this game, with their values."""
        game, idle = self._architecture.game, dict[str, Any]()
        has_dice = survey_of(game).outcomes > 1
        if game.has_secrets or has_dice:
            # A search would see the secrets, and a short one cannot see past the next roll.
            idle["nodes"] = 1
        if not is_tactical(game) or is_slow(game):
            # Its learners are tested with no search, which cannot tell margins apart.
            idle |= {"futility": NETWORK_TUNING.futility, "reduction": NETWORK_TUNING.reduction}
        if not is_tactical(game):
            idle["extra_plies"] = 0
        if game.has_payoffs or has_dice:
            # A discount would make a late payoff, or a safe but slow win, count for too little.
            idle["discount"] = 1.0
        if not (has_dice and is_luck_cheap_to_remove(game)):
            idle["remove_luck"] = False
        if len(self._steps["symmetries"]) == 1:
            idle["symmetries"] = "none"
        return idle

    def _searches(self) -> tuple[int, ...]:
        """Return the limits of nodes: 1, and those that are enough for the game's legal moves."""
        steps = _GENES["nodes"].steps
        least = min(_LEAST_NODES_PER_CHOICE * survey_of(self._architecture.game).choices, steps[-1])
        return tuple(step for step in steps if step == 1 or step >= least)

    def _widths(self) -> tuple[int, ...]:
        network = self._settings.network
        least, step = network.hidden or BLOCK, hidden_step(network.second or 0)
        most = network.most_hidden or network.hidden or _DEFAULT_MOST_HIDDEN
        return tuple(range(least, max(least, most) + 1, step))

    def _symmetries(self) -> tuple[str, ...]:
        """Return the choices of symmetries that give different images."""
        game, facts = self._architecture.game, self._architecture.facts
        counts = {
            name: len(symmetry_images(game, facts, name)) for name in ("all", "board", "none")
        }
        return tuple({count: name for name, count in counts.items()}.values())

    def _families(self) -> tuple[str, ...]:
        return pattern_families(self._architecture.game, self._architecture.facts)

    def _ordered(self, families: Collection[str]) -> tuple[str, ...]:
        return tuple(family for family in self._families() if family in families)

    def _fit(self, patterns: tuple[str, ...]) -> bool:
        if not patterns_fit(self._architecture.game, self._architecture.facts, patterns):
            return False
        inputs = replace(self._architecture, patterns=patterns).inputs
        return inputs * self.widest <= _MOST_WEIGHTS


def tuning_of(genes: Mapping[str, Any], usual: Design) -> Tuning:
    """Return the margins of a stored individual, given a design with the run's settings."""
    if "futility" not in genes:
        return usual.with_genes(tuple(genes.items())).tuning
    # The learners of version 1 of the recipe scaled the settings, in thousandths.
    futility, reduction = usual.futility * genes["futility"], usual.reduction * genes["reduction"]
    return Tuning(round(futility / 1000), round(reduction / 1000))
