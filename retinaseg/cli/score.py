"""`retinaseg score`."""

from argparse import ArgumentParser
from pathlib import Path

from retinaseg.errors import UserError


def run(arguments: list[str]) -> int:
    parser = ArgumentParser("retinaseg score", description="Score any tool's maps or masks.")
    add = parser.add_argument
    add("maps", type=Path, help="a folder with a grey map of each test image, named after it")
    add("--dataset", required=True, help="drive, stare, chase, hrf, or folder for your own")
    add("--root", "--data.root", dest="root", help="the dataset's folder")
    add("--split", help="one that the dataset names, or fold:K/N")
    add("--threshold", type=float, help="on the probability; by default 0.5")
    add("--out", default="scores", help="the folder for the results")
    add("--overwrite", action="store_true", help="replace a result that is there")
    options = parser.parse_args(arguments)
    threshold = 0.5 if options.threshold is None else options.threshold
    if not 0 < threshold < 1:
        raise UserError(f"The threshold must lie between 0 and 1, not {threshold}.")
    from retinaseg.cli.results import publish, results_folder
    from retinaseg.data.catalogue import open_split, require_test_labels
    from retinaseg.data.samples import load_case
    from retinaseg.evaluation.maps import match_maps, read_map
    from retinaseg.evaluation.plots import draw_errors
    from retinaseg.evaluation.record import Result, data_protocol
    from retinaseg.evaluation.tally import Tally

    folder = results_folder(options.out, options.overwrite)
    split = open_split(options.dataset, options.root, options.split)
    require_test_labels(split)
    maps = match_maps(options.maps.expanduser(), split.test, folder / "pictures")
    tallies = []
    for case in map(load_case, split.test):
        probability = read_map(maps[case.sample.id], case.image.shape)
        mask = probability > threshold
        tallies.append(Tally.of(case, probability, mask))
        draw_errors(folder, case, mask)
    protocol = data_protocol(split) | {
        "threshold_source": "the default" if options.threshold is None else "given as an option",
        "masks_only": not any(tally.sums["frame histogram"][:, 1:-1].any() for tally in tallies),
        "seen_in_training": None,
    }
    publish(Result.of(tallies, threshold, protocol, {"name": str(options.maps)}), folder)
    return 0
