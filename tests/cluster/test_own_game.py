"""A user's own game evolves on Ray."""

from pathlib import Path

from tiny_runs import TINY, local_digest, tiny

from ludogen.cluster import api

EXAMPLE = Path(__file__).parents[2] / "examples" / "connect_four.py"


def test_config_shows_a_runs_settings_without_its_games_file(tmp_path):
    settings = TINY["selfplay"] | {"strength.games": 0, "population.size": 2}
    given = {"game": EXAMPLE, "recipe": "selfplay", "settings": settings, "generations": 1}
    run = api.evolve(out=tmp_path / "run", workers=0, **given)
    assert api.stored_config(run.folder) == api.stored_config(run.folder, EXAMPLE)
    assert "[design]" in api.stored_config(run.folder)


def test_game_file_travels_to_the_workers_and_is_asked_for_again(shared_ray, shell):
    file, text = shell.folder / "mine.py", EXAMPLE.read_text() + "# My own copy.\n"
    file.write_text(text)
    arguments = {"game": str(file), "workers": 1, "device": "cpu"}
    run = api.evolve(
        out=shell.folder / "run",
        generations=2,
        on_start=lambda run: file.unlink(),
        **arguments,
        **tiny(),
    )
    assert (run.state, file.exists()) == ("finished", False)

    file.write_text(text + "# Edited.\n")
    for flags, cause in [((), "--game FILE.py"), (("--game", "mine.py"), "another edition")]:
        refused = shell.run("resume", "run", "--generations", 3, *flags)
        assert refused.returncode == 2
        assert cause in refused.stderr

    file.write_text(text)
    resumed = api.resume(run.folder, generations=3, **arguments)
    assert resumed.digest == local_digest("classic", 3, str(file))
