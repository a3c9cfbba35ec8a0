"""Train the anatomy's networks without one dataset, and score them on it; and score a peer."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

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
PEERS = {f"lwnet-{dataset}": dataset for dataset in ("rite", "hrf-av")}


def result(name: str, work: Path) -> dict[str, Any]:
    if name in PEERS:
        maps = work / "maps/lwnet" / PEERS[name]
        return {"targets": tested(str(maps), f"--dataset={PEERS[name]}", command="score")}
    run, options = LEFT_OUT[name]
    training = train(run, root := run_folder(run, work))
    scores = tested(f"--ckpt_path={latest_checkpoint(root, None)}", *options)
    return {"training": training, "targets": scores}


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*LEFT_OUT, *PEERS])
    parser.add_argument("--work", type=Path, default=Path("runs/experiments"))
    parser.add_argument("--results", type=Path, default=RESULTS)
    given = parser.parse_args()
    for name in given.names:
        record = {"scoring": here_and_now()} | result(name, given.work)
        write_json(given.results / "anatomy-left-out" / f"{name}.json", record)
