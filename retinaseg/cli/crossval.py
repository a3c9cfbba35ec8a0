"""`retinaseg crossval`."""

import os
from argparse import ArgumentParser
from pathlib import Path

from retinaseg.cli.console import say
from retinaseg.cli.resumable import call, finish_fit
from retinaseg.errors import UserError


def run(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "retinaseg crossval",
        description="Train and test on each fold of subjects, and pool the results. "
        "Other options go to `fit`. The same command resumes.",
        allow_abbrev=False,
    )
    parser.add_argument("--folds", default="5", help="how many; or `all` for leave-one-out")
    parser.add_argument("--out", type=Path, required=True, help="the folder for runs and results")
    parser.add_argument("--overwrite", action="store_true", help="replace tables that were changed")
    parser.add_argument("--allow_seen", action="store_true", help="as for `test`")
    options, fit_options = parser.parse_known_args(arguments)
    from retinaseg.cli.configs import config_folders
    from retinaseg.cli.fit import read_recipe
    from retinaseg.cli.scorecards import publish
    from retinaseg.evaluation.scorecard import SCORECARD_FILES, Scorecard
    from retinaseg.imaging.files import write_bytes
    from retinaseg.ownership import Ledger, refuse_to_replace

    folder = options.out.expanduser()
    ledger, pooled = Ledger(folder / ".written.json"), [folder / name for name in SCORECARD_FILES]
    if not options.overwrite:
        refuse_to_replace(filter(ledger.is_changed, pooled))
    config, data, configs = read_recipe(fit_options)
    # The folds read a copy of the config, which has no modules beside it.
    paths = [*config_folders(configs), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ["PYTHONPATH"] = os.pathsep.join(paths)
    halves = data.open("fold:1/2")
    subjects = len({sample.subject for sample in halves.training + halves.test})
    typed = str(subjects) if options.folds == "all" else options.folds
    folds = int(typed) if typed.isdecimal() else 0
    if not 2 <= folds <= subjects:
        raise UserError(f"Give --folds from 2 to {subjects}, or `all`.")
    recipe, content = folder / "recipe.yaml", f"# {folds} folds\n{config}".encode()
    if recipe.exists() and recipe.read_bytes() != content and _as_printed_today(recipe) != content:
        raise UserError(f"{folder} holds folds of another recipe, {recipe}. Give another --out.")
    if not recipe.exists():
        write_bytes(recipe, content)

    parts = [
        Scorecard.load(_fold(recipe, fold, folds, options.allow_seen))
        for fold in range(1, folds + 1)
    ]
    protocol = dict(parts[0].metrics["protocol"])
    protocol["split"] = protocol["split"].replace(f"fold:1/{folds}", f"{folds} folds by subject")
    protocol["seen_in_training"] = [
        n for each in parts for n in each.metrics["protocol"]["seen_in_training"]
    ]
    tallies = [tally for part in parts for tally in part.tallies]
    thresholds = [part.metrics["threshold"] for part in parts]
    threshold = thresholds[0] if len(set(thresholds)) == 1 else thresholds
    protocol["inference"] = [part.metrics["protocol"].get("inference") for part in parts]
    publish(Scorecard.of(tallies, threshold, protocol, {"name": str(recipe)}), folder)
    ledger.note(*pooled)
    return 0


def _as_printed_today(recipe: Path) -> bytes:
    """With the options that a later release has added."""
    from retinaseg.cli.fit import read_recipe

    folds = recipe.read_bytes().partition(b"\n")[0]
    return folds + b"\n" + read_recipe([f"--config={recipe}"])[0].encode()


def _fold(recipe: Path, fold: int, folds: int, allows_seen: bool) -> Path:
    """Do what is missing of one fold, and return the folder of its scores."""
    root = recipe.parent / f"fold_{fold}"
    scores = root / "scores"
    if (scores / "metrics.json").exists():
        return scores
    say(f"Fold {fold} of {folds}")
    options = (f"--config={recipe}", f"--data.split=fold:{fold}/{folds}")
    finish_fit(root, *options)
    call(
        "test",
        *options,
        *["--allow_seen"] * allows_seen,
        f"--trainer.default_root_dir={root}",
        f"--out={scores}",
        "--overwrite",
    )
    return scores
