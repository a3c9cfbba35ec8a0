"""Train and score an experiment, and write its result files. The same command resumes."""

import hashlib
import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from time import monotonic
from typing import Any

from experiments.plan import EXPERIMENTS, Entry, PeerMaps, Run, Shipped
from experiments.provenance import RESULTS, git, here_and_now, read_json, write_json
from retinaseg.cli.configs import find_config
from retinaseg.cli.resumable import call, finish_fit
from retinaseg.evaluation.metrics import COUNTS
from retinaseg.evaluation.scorecard import METRICS
from retinaseg.imaging.files import sha256_of_file
from retinaseg.inference.settings import FIXED, NOT_RECORDED
from retinaseg.training.runs import latest_checkpoint, logged_by_epoch
from retinaseg.weights import locate

ORIGIN = "origin.json"


def run_folder(run: Run, work: Path) -> Path:
    """Named after the configs' content too, so that a changed recipe is never taken as done."""
    recipe = hashlib.sha256(b"".join(find_config(name).read_bytes() for name in run.files))
    return work / f"{'+'.join(run.configs)}_seed_{run.seed}_{recipe.hexdigest()[:8]}"


def train(run: Run, root: Path) -> dict[str, Any]:
    is_new = not (root / ORIGIN).exists()
    if is_new:
        write_json(root / ORIGIN, here_and_now())
    start, options = monotonic(), [f"--config={name}" for name in run.files]
    finish_fit(root, *options, f"--seed_everything={run.seed}")
    origin = read_json(root / ORIGIN)
    # Only an unbroken run has a time.
    if is_new:
        origin["seconds"] = round(monotonic() - start)
        write_json(root / ORIGIN, origin)
    folder = latest_checkpoint(root, None).parents[1]
    curves = {key: logged_by_epoch(folder, key).values() for key in ("loss", "val_f1", "stage")}
    by_epoch = {
        key: [round(value, 4) for value in values] for key, values in curves.items() if values
    }
    return {"configs": run.files, "seed": run.seed} | origin | by_epoch


def score(entry: Entry, work: Path) -> tuple[Path, dict[str, Any] | None]:
    """Do what is missing. Return the folder of the scores, and how the weights were trained."""
    source, training = entry.source, None
    if isinstance(source, PeerMaps):
        root = work / "maps" / source.folder
        root, command = root.with_name(f"{root.name}_scores"), ["score", str(root)]
    elif isinstance(source, Shipped):
        path = locate(source.name)
        root = work / f"{source.name}_{sha256_of_file(path)[:8]}"
        command = ["test", f"--ckpt_path={source.name}"]
        added = git("log", "-1", "--format=%h", "--abbrev=7", "--", str(path))
        training = {"configs": source.run.files, "seed": source.run.seed, "shipped_in": added}
    else:
        root = run_folder(source, work)
        training = train(source, root)
        command = ["test", f"--ckpt_path={latest_checkpoint(root, None)}"]
    folder = root / "_".join(["scores", *(option.lstrip("-") for option in entry.options)])
    if not (folder / METRICS).exists():
        write_json(folder / ORIGIN, here_and_now())
        call(*command, *entry.options, f"--out={folder}", "--overwrite")
    return folder, training


def summary(entry: Entry, folder: Path, training: dict[str, Any] | None) -> dict[str, Any]:
    record = read_json(folder / METRICS)
    if not isinstance(entry.source, PeerMaps):
        known = entry.source.sources if isinstance(entry.source, Shipped) else {}
        _complete_sources(record["protocol"], known)
    images = {
        region: [[each[region][key] for key in COUNTS] for each in record["per_image"].values()]
        for region in ("fov", "frame")
    }
    return {
        "training": training,
        "scoring": read_json(folder / ORIGIN),
        "weights_sha256": record["source"].get("sha256"),
        **{key: record[key] for key in ("protocol", "threshold", "fov", "frame")},
        "f1_interval": record["intervals"]["fov"]["f1"],
        "second_observer": record["second_observer"],
        "image_counts": images,
    }


def _complete_sources(protocol: dict[str, Any], known: dict[str, str]) -> None:
    """What a file leaves unsaid came from its configs, unless the plan knows otherwise."""
    for name, setting in protocol["inference"].items():
        if setting["source"] in (NOT_RECORDED, FIXED):
            setting["source"] = known.get(name, FIXED)
    protocol["threshold_source"] = protocol["inference"]["threshold"]["source"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=EXPERIMENTS)
    parser.add_argument("entries", nargs="*", help="by default, all of them")
    parser.add_argument("--work", type=Path, default=Path("runs/experiments"))
    parser.add_argument("--results", type=Path, default=RESULTS)
    options = parser.parse_args()
    entries = EXPERIMENTS[options.experiment]
    if unknown := set(options.entries) - set(entries):
        sys.exit(f"There is no {', '.join(unknown)}. Choose from {', '.join(entries)}.")
    for name in options.entries or entries:
        print(f"{options.experiment}: {name}", flush=True)
        folder, training = score(entries[name], options.work)
        path = options.results / options.experiment / f"{name}.json"
        write_json(path, summary(entries[name], folder, training))
        if entries[name].keeps_curves:
            shutil.copyfile(folder / "curves.png", path.with_suffix(".png"))


if __name__ == "__main__":
    main()
