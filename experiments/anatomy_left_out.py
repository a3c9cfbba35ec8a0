"""Train the anatomy's networks without one dataset, and score them on it."""

from argparse import ArgumentParser
from pathlib import Path

from experiments.anatomy import tested
from experiments.plan import Run
from experiments.provenance import RESULTS, here_and_now, write_json
from experiments.run import run_folder, train
from retinaseg.training.runs import latest_checkpoint

# By the dataset that is left out: the run, and the options of its test.
LEFT_OUT = {
    "rite": (Run(("artery_vein", "only_hrf_av")), ("--style=drive",)),
    # As in anatomy.py, only `default` has seen these photographs.
    "hrf-av": (Run(("artery_vein", "only_rite")), ("--style=hrf", "--allow_seen")),
    "drishti": (Run(("landmarks", "without_drishti")), ("--data.dataset=drishti",)),
}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=[*LEFT_OUT])
    parser.add_argument("--work", type=Path, default=Path("runs/experiments"))
    parser.add_argument("--results", type=Path, default=RESULTS)
    given = parser.parse_args()
    for dataset in given.datasets:
        run, options = LEFT_OUT[dataset]
        training = train(run, root := run_folder(run, given.work))
        scores = tested(f"--ckpt_path={latest_checkpoint(root, None)}", *options)
        record = {"training": training, "scoring": here_and_now(), "targets": scores}
        write_json(given.results / "anatomy-left-out" / f"{dataset}.json", record)
