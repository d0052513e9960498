"""`net`: an evolved network, from its champion file."""

from typing import ClassVar

from pydantic import Field

from ludogen.agents.arena.player import Player
from ludogen.agents.brain.player import check_brain_weight
from ludogen.agents.players import champion_file as champion
from ludogen.agents.players.brain_options import BrainPath, MarginOption, WeightOption, as_asked
from ludogen.agents.players.limit_options import LimitOptions
from ludogen.agents.players.spec import Loader, read_named_file
from ludogen.agents.search.deepening.player import NETWORK_TUNING
from ludogen.agents.search.network_player import NetworkPlayer, check_depth
from ludogen.agents.search.player import Depth
from ludogen.games.core.errors import naming
from ludogen.games.core.formats import CHAMPION_NAME
from ludogen.games.interface import Game
from ludogen.games.registry import edit_notes, restore_game


class Net(LimitOptions):
    """An evolved network. A bare path means the same."""

    kind: ClassVar[str] = "net"

    path: str = Field(description="A champion file, or a run's folder.")
    depth: Depth | None = Field(None, description="Moves to look ahead; by default, as it evolved.")
    brain: BrainPath = None
    margin: MarginOption = None
    brain_weight: WeightOption = None

    def own_game(self) -> Game:
        content = read_named_file(self.path, champion.MAX_BYTES, CHAMPION_NAME)
        identity = champion.stored_game(content, self.path)
        with naming(f"Cannot use the champion {self.path}"):
            return restore_game(identity, may_be_edited=True)

    def build(self, loader: Loader) -> Player:
        content = loader.read(self.path, champion.MAX_BYTES, CHAMPION_NAME)
        found = champion.Champion.from_bytes(content, loader.game, self.path)
        loader.notes += edit_notes(f"The champion {self.path}", found.evolved_for, loader.game)
        depth = self.depth or found.depth
        check_depth(found.architecture, 2 if self.is_limited else depth)
        check_brain_weight(found.architecture, self.brain_weight)
        network = NetworkPlayer.of(found.architecture, [found.genome], depth)
        tuning = found.tuning or NETWORK_TUNING
        plain = self.deepening(network.leaf(), self.depth, tuning) if self.is_limited else network
        return as_asked(plain, self, loader, (self.path, found.brain) if found.brain else None)
