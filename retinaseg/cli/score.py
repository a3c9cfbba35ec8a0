"""`retinaseg score`."""

from argparse import ArgumentParser
from pathlib import Path

OWN_DATA = {"images": "photographs", "labels": "labels", "fov": "FOV masks", "sheet": "a sheet"}
CUTS = {
    "frame": "the whole frame",
    "frame_square": "the frame padded to a square",
    "fov": "the FOV's bounding box",
    "fov_square": "the FOV's bounding box padded to a square",
}
USUAL_TARGETS = {"rite": "artery_vein", "hrf-av": "artery_vein", "idrid": "disc", "drishti": "disc"}


def run(arguments: list[str]) -> int:
    parser = ArgumentParser("retinaseg score", description="Score any tool's maps or masks.")
    add = parser.add_argument
    add("maps", type=Path, help="a folder with a grey map of each test image, named after it")
    add("--dataset", default="folder", help="a public dataset's name; by default your own")
    add("--root", "--data.root", dest="root", help="the dataset's folder")
    for name, purpose in OWN_DATA.items():
        add(f"--{name}", f"--data.{name}", dest=name, help=f"for your own data: {purpose}")
    add("--target", choices=("vessels", "artery_vein", "disc"), help="by default the dataset's own")
    add(
        "--cut", choices=CUTS, help="for maps of another size: the part of the image that they show"
    )
    add("--split", help="one that the dataset names, or fold:K/N")
    add("--threshold", type=float, help="on the probability; by default 0.5")
    add("--out", default="scores", help="the folder for the results")
    add("--overwrite", action="store_true", help="replace a result that is there")
    options = parser.parse_args(arguments)
    threshold = 0.5 if options.threshold is None else options.threshold
    from retinaseg.cli.scorecards import publish, results_folder
    from retinaseg.data.catalogue import open_split, require_test_labels
    from retinaseg.data.layouts import dataset_name
    from retinaseg.data.own_folder import Folders
    from retinaseg.data.samples import Sample, load_case
    from retinaseg.evaluation.maps import match_maps, read_map, read_named_vessels
    from retinaseg.evaluation.plots import error_picture, write_picture
    from retinaseg.evaluation.scorecard import Scorecard, data_protocol
    from retinaseg.evaluation.tally import Place, Tally, pooled
    from retinaseg.inference.findings import SavedMask
    from retinaseg.inference.settings import FROM_AN_OPTION, check_threshold
    from retinaseg.targets import ARTERY_VEIN, DISC, VESSELS
    from retinaseg.threads import in_threads

    check_threshold(threshold)
    folder = results_folder(options.out, options.overwrite)
    name = options.target or USUAL_TARGETS.get(dataset_name(options.dataset), VESSELS.name)
    [target] = targets = [each for each in (VESSELS, ARTERY_VEIN, DISC) if each.name == name]
    folders = Folders.typed(targets, options.root, **{n: getattr(options, n) for n in OWN_DATA})
    split = open_split(options.dataset, folders, options.split, targets)
    require_test_labels(split)
    maps = match_maps(options.maps.expanduser(), split.test, folder / "pictures")

    def tally(sample: Sample) -> tuple[Tally, bytes | None]:
        case = load_case(sample, targets)
        source = (maps[sample.id], case.photograph.fov, options.cut)
        if target == ARTERY_VEIN:
            return Tally.of(case, {name: read_named_vessels(*source)}), None
        probability = read_map(*source)
        found = SavedMask(probability > threshold, probability)
        picture = error_picture(case, found.mask) if target == VESSELS else None
        return Tally.of(case, {name: found}), picture

    scored = in_threads(tally, split.test)
    tallies = [each for each, _ in scored]
    for each, picture in scored:
        if picture:
            write_picture(folder, each.id, picture)
    frame = pooled([each.sums for each in tallies]).get(Place(target, "frame"))
    protocol = data_protocol(split) | {
        "threshold_source": "the default" if options.threshold is None else FROM_AN_OPTION,
        "masks_only": frame is not None and not frame.histogram[:, 1:-1].any(),
        "cut": CUTS.get(options.cut),
        "seen_in_training": None,
    }
    publish(Scorecard.of(tallies, threshold, protocol, {"name": str(options.maps)}), folder)
    return 0
