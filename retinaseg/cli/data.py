"""`retinaseg data`."""

from argparse import ArgumentParser
from pathlib import Path

from retinaseg.cli.console import say
from retinaseg.data.catalogue import default_root, find_public
from retinaseg.data.download import check, install
from retinaseg.data.layouts import LAYOUTS, dataset_name
from retinaseg.errors import UserError


def run(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "retinaseg data",
        description="Check a public dataset. If it is not there, download or unpack it first.",
    )
    add = parser.add_argument
    add("name", help=", ".join(LAYOUTS))
    add("--root", type=Path, help="its folder; by default $RETINASEG_DATA/NAME, else ./data/NAME")
    add("--archive", type=Path, nargs="+", action="extend", help="unpack these; download nothing")
    add("--mirror", help="the address of a folder that holds copies of the published archives")
    options = parser.parse_args(arguments)
    name = dataset_name(options.name)
    if name not in LAYOUTS:
        raise UserError(
            f"{name} cannot be downloaded here: lay it out as docs/data.md shows. `fit` checks it."
        )
    layout = LAYOUTS[name]
    root = (options.root or default_root(layout.folder)).expanduser()
    if options.archive or not root.exists() or not any(root.iterdir()):
        if layout.archives and not options.archive:
            say(f"Downloading {layout.folder} from {options.mirror or layout.page}")
        install(name, root, options.archive or [], options.mirror)
        samples = find_public(name, root)
    else:
        samples = check(name, root)
    say(f"{layout.folder} is in {root}: {len(samples)} images, checked.")
    if not all(sample.labels for sample in samples):
        say("It has no test labels, so `fit` and `predict` work on it but `test` does not.")
    return 0
