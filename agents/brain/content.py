"""A whole brain in one process, and the summary that goes with a brain wherever it is kept."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from ludogen.agents.brain.experience import Experience, check_suits_brain
from ludogen.agents.brain.layers import BUCKETS, Layer, merged
from ludogen.agents.brain.shard import Revision, Shard
from ludogen.agents.stats.tally import lowest_hashes
from ludogen.games import Array, Game
from ludogen.games.core.errors import InputError, naming, shown
from ludogen.games.core.options import Options
from ludogen.games.registry import check_identity, identity_of

FEWEST_BOARDS, DEFAULT_BOARDS, MOST_BOARDS = 8 * BUCKETS, 16_000_000, 64_000_000
MaxBoards = Annotated[int, Field(ge=FEWEST_BOARDS, le=MOST_BOARDS)]


class Summary(Options):
    """All that is known of a brain apart from its boards: its game, its cap and its totals."""

    game: dict[str, Any]
    max_boards: MaxBoards
    rounds: int = Field(0, ge=0, lt=1 << 62)
    results: tuple[int, ...] = Field((0, 0, 0), min_length=3, max_length=3)
    """The first seat's wins, the draws, and the second seat's wins."""

    boards: int = Field(0, ge=0, le=MOST_BOARDS)
    checksum: int = 0

    @property
    def games(self) -> int:
        return sum(self.results)

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.results} {self.boards} {self.checksum}".encode()).hexdigest()

    def after(self, experiences: Sequence[Experience], revisions: Sequence[Revision]) -> Self:
        """Return the summary one round on, given the round's games and every shard's revision."""
        results = sum((experience.results for experience in experiences), np.array(self.results))
        return self.but(
            rounds=self.rounds + 1,
            results=tuple(results.tolist()),
            boards=sum(revision.boards for revision in revisions),
            checksum=sum(revision.checksum for revision in revisions) % (1 << 64),
        )

    def check_is_for(self, game: Game, source: str) -> None:
        """Raise `InputError` unless the brain is for this game. `source` names it in the error."""
        with naming(f"Cannot use the brain {source}"):
            check_identity(self.game, game, may_be_edited=True)
            if self.game["spec"] != game.spec:
                raise InputError(
                    f"it is for {shown(self.game['spec'])}, not {game.spec}. "
                    "Play that game, or train another brain."
                )


@dataclass(frozen=True)
class Brain:
    """A whole brain: its summary, and all its boards in one layer."""

    summary: Summary
    boards: Layer
    game_hashes: Array
    """The lowest hashes of its games, from which to estimate how many were different."""

    @classmethod
    def new(cls, game: Game, max_boards: int = DEFAULT_BOARDS) -> Self:
        """Return an empty brain. Raises `InputError` if the game or the cap does not suit one."""
        check_suits_brain(game)
        summary = Summary.checked({"game": identity_of(game), "max_boards": max_boards}, "Brain")
        return cls(summary, Layer.empty(), np.zeros(0, np.int64))

    def capped(self, max_boards: int) -> Self:
        """Return the brain with another cap. Under a lower one, it forgets in its next round."""
        return replace(self, summary=self.summary.but(max_boards=max_boards))

    def for_game(self, identity: dict[str, Any]) -> Self:
        """Return the same boards, marked as being for an edited version of their game."""
        return replace(self, summary=self.summary.but(game=identity))

    def after(self, experience: Experience) -> "Brain":
        """Return the brain one round on. This copies it, which a `ShardedBrain` does not."""
        shard, rounds = Shard(), self.summary.rounds
        shard.load(range(BUCKETS), self.summary.max_boards, [self.boards], rounds)
        revision = shard.apply(rounds + 1, [experience.changes])
        assert revision is not None
        return Brain(
            self.summary.after([experience], [revision]),
            merged(self.boards, revision.delta, is_base=True),
            lowest_hashes(np.concatenate([self.game_hashes, experience.game_hashes])),
        )

    def check(self) -> None:
        """Raise `ValueError` unless the boards are in order and match the summary's checksum."""
        keys, summary = self.boards.keys, self.summary
        if (self.boards.size, self.boards.checksum()) != (summary.boards, summary.checksum):
            raise ValueError("its boards do not match their checksum")
        if not ((keys[:-1] < keys[1:]).all() and self.boards.values.all()):
            raise ValueError("its boards are out of order")
