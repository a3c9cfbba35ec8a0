"""`retinaseg score`."""

from argparse import ArgumentParser
from pathlib import Path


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
    from retinaseg.cli.scorecards import publish, results_folder
    from retinaseg.data.catalogue import open_split, require_test_labels
    from retinaseg.data.samples import Sample, load_case
    from retinaseg.evaluation.maps import match_maps, read_map
    from retinaseg.evaluation.plots import error_picture, write_picture
    from retinaseg.evaluation.scorecard import Scorecard, data_protocol
    from retinaseg.evaluation.tally import Place, Tally, pooled
    from retinaseg.inference.findings import SavedMask
    from retinaseg.inference.settings import FROM_AN_OPTION, check_threshold
    from retinaseg.targets import VESSELS
    from retinaseg.threads import in_threads

    check_threshold(threshold)
    folder = results_folder(options.out, options.overwrite)
    split = open_split(options.dataset, options.root, options.split)
    require_test_labels(split)
    maps = match_maps(options.maps.expanduser(), split.test, folder / "pictures")

    def tally(sample: Sample) -> tuple[Tally, bytes]:
        case = load_case(sample)
        probability = read_map(maps[sample.id], case.region.shape)
        mask = probability > threshold
        return Tally.of(case, {VESSELS.name: SavedMask(mask, probability)}), error_picture(
            case, mask
        )

    scored = in_threads(tally, split.test)
    tallies = [each for each, _ in scored]
    for each, picture in scored:
        write_picture(folder, each.id, picture)
    levels = pooled([each.sums for each in tallies])[Place(VESSELS, "frame")].histogram
    protocol = data_protocol(split) | {
        "threshold_source": "the default" if options.threshold is None else FROM_AN_OPTION,
        "masks_only": not levels[:, 1:-1].any(),
        "seen_in_training": None,
    }
    publish(Scorecard.of(tallies, threshold, protocol, {"name": str(options.maps)}), folder)
    return 0
