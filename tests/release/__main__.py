"""Write pins from the installed Ludogen: `python -m release seeds` or `python -m release files`."""

import argparse
from importlib.metadata import version

from release import pins, playthrough, saved_files, seeded


def pin_seeds():
    """Pin every seed anew."""
    results = {}
    for name, case in seeded.CASES.items():
        with pins.empty_folder():
            results[name] = case()
    pins.pin("seeded", {"cases": results})


def pin_files():
    """Add the playthroughs that are missing, and the saved files of a new release."""
    for spec, key in playthrough.GAMES.items():
        if not (file := playthrough.file_of(spec)).exists():
            file.write_text(playthrough.play_through(spec, key))
    if not (saved_files.FOLDER / (release := version("ludogen"))).exists():
        saved_files.write(release)
        with saved_files.copy_of(release):
            readings = {name: read() for name, read in sorted(saved_files.readings().items())}
            pins.pin(release, {"readings": readings, "values": saved_files.valuations()})


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("what", choices=["seeds", "files"])
{"seeds": pin_seeds, "files": pin_files}[parser.parse_args().what]()
