"""Pin whatever has no pin yet, from the installed Ludogen. It changes no pin that exists."""

from importlib.metadata import version

from release import pins, playthrough, saved_files, seeded, surface

for section, cases in seeded.CASES.items():
    for name in [name for name in cases if name not in pins.pinned("seeded").get(section, {})]:
        with pins.empty_folder():
            pins.add("seeded", section, {name: cases[name]()})

for spec, key in playthrough.GAMES.items():
    if not (file := playthrough.file_of(spec)).exists():
        file.write_text(playthrough.play_through(spec, key))

release = version("ludogen")
if not (saved_files.FOLDER / release).exists():
    saved_files.write(release)
for name in [
    name for name in saved_files.USES if name not in pins.pinned("saved").get(release, {})
]:
    with saved_files.copy_of(release):
        pins.add("saved", release, {name: saved_files.USES[name]()})

for section, read in surface.SECTIONS.items():
    pins.add("surface", section, read())
