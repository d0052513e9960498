"""Writing a champion in the format that its file's suffix asks for."""

from pathlib import Path

from ludogen.agents.players.champion_file import (
    MAX_BYTES,
    check_is_intact,
    stored_game,
    stored_network,
)
from ludogen.agents.players.net import Net
from ludogen.agents.players.registry import CHAMPION, game_for, read_spec
from ludogen.agents.players.spec import read_named_file
from ludogen.cluster.session.listeners import Notify
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.formats import CHAMPION_NAME


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def lone_champion(source: str, game: str | None, target: Path) -> bytes | None:
    """The content of a champion that comes with Ludogen, or of a file that is to become a model."""
    if source.partition(":")[0] == CHAMPION and not Path(source).exists():
        spec = read_spec(source, game_for([], game))[0]
        assert isinstance(spec, Net)
        source = spec.path
    elif not (is_onnx(target) and Path(source).is_file()):
        return None
    check_is_intact(content := read_named_file(source, MAX_BYTES, CHAMPION_NAME), source)
    return content


def converted(content: bytes, source: str, path: Path, notify: Notify) -> bytes:
    """From the content of a champion's file."""
    if is_onnx(path):
        return _as_onnx(content, source, notify)
    if path.suffix.lower() != ".json":
        notify(f"{path} gets Ludogen's own JSON, since it ends in neither .json nor .onnx.")
    return content


def _as_onnx(content: bytes, source: str, notify: Notify) -> bytes:
    from ludogen.agents.networks.exporting.models import onnx_model  # onnx is slow to import

    (network, genome), game = stored_network(content, source), stored_game(content, source)
    with naming(f"Cannot export the champion {source}"):
        if not (isinstance(game, dict) and "spec" in game):
            raise InputError("it does not say which game it is for.")
        about = {"game": game["spec"], "game_version": game.get("version")}
        about |= {"kind": network.get("kind"), "facts": network.get("facts", "sparse")}
        model = onnx_model(str(about["kind"]), genome, {key: str(about[key]) for key in about})
    if "brain" in network or network.get("depth") != 1:
        notify("The model is the network alone. This champion also searches, or consults a brain.")
    return model
