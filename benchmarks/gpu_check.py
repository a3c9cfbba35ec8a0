"""Check a GPU against the CPU, for every shipped model and precision, and time it. Needs DRIVE."""

import json
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from fit import time_fit
from measuring import RETINASEG, row, start_table, timed
from predict import PREDICT, run

from retinaseg.data.catalogue import open_split
from retinaseg.evaluation.metrics import count, rates
from retinaseg.inference.engine import Engine
from retinaseg.inference.predictor import probabilities
from retinaseg.inference.result import prepare
from retinaseg.model import Model
from retinaseg.team import ANATOMY
from retinaseg.threads import cpu_count
from retinaseg.weights import shipped

LEAST_DICE = {torch.float32: 0.998, torch.bfloat16: 0.99, torch.float16: 0.995}
CONFIGS = ("compact_quick", "dnet_drive", "cas_drive")
# On a GPU, large batches cost little more than small ones.
QUICK = ("--config=compact_quick", "--data.batch_size=64", "--trainer.max_epochs=20")


def masks_agree(name: str, device: torch.device, photograph: Path) -> bool:
    model = Model.open(name)
    prepared, agree = prepare(photograph, model.weights.settings), True
    on_cpu = model.predictor(Engine(torch.device("cpu"), torch.float32))
    expected = on_cpu.run([prepared])[0]["vessels"]
    for dtype, least in LEAST_DICE.items():
        predictor = model.predictor(Engine(device, dtype))
        predictor.run([prepared])
        start = time.perf_counter()
        found = predictor.run([prepared])[0]["vessels"]
        milliseconds = 1000 * (time.perf_counter() - start)
        dice = float(rates(count(found.mask, expected.mask))["f1"])
        gap = abs(found.probability - expected.probability).max()
        verdict = "ok" if dice >= least else f"UNDER {least}"
        row(name, dtype, f"{dice:.4f}", f"{gap:.4f}", f"{milliseconds:.1f}", verdict)
        agree &= dice >= least
    return agree


def anatomy_agrees(name: str, device: torch.device, photograph: Path) -> bool:
    """These are followed by many steps, so their probabilities are compared."""
    weights, agree = Model.open(name).weights, True
    images = torch.from_numpy(prepare(photograph, weights.settings).batch)

    def found(engine: Engine) -> torch.Tensor:
        return probabilities(engine.ready(weights.network), weights.targets, False, images).cpu()

    expected = found(Engine(torch.device("cpu"), torch.float32))
    for dtype in LEAST_DICE:
        gaps = abs(found(Engine(device, dtype)) - expected)
        is_close = bool(gaps.mean() < 0.01)
        row(name, dtype, "", f"{gaps.max():.4f}", "", "ok" if is_close else "MEAN GAP OVER 0.01")
        agree &= is_close
    return agree


def check_training(accelerator: str, *options: str) -> None:
    """`fit` itself fails if the weights stop being finite."""
    start_table("Short fits", "config", "precision", "patches a second", "time in the network")
    for config in CONFIGS:
        for precision in ("bf16-mixed", "16-mixed"):
            timing = time_fit(config, accelerator, f"--trainer.precision={precision}", *options)
            row(config, precision, f"{timing.patches_per_second:.0f}", f"{timing.share:.0%}")


def time_targets(accelerator: str, photographs: list[Path], images: int, *options: str) -> None:
    start_table("Against the targets for one H100", "task", "measured", "target")
    with TemporaryDirectory() as root:
        place = (accelerator, f"--trainer.default_root_dir={root}")
        seconds, _ = timed(*RETINASEG, "fit", *QUICK, *place, *options)
        timed(*RETINASEG, "test", *place, "--out", Path(root, "scores"))
        f1 = json.loads(Path(root, "scores/metrics.json").read_bytes())["fov"]["f1"]
    row("train on DRIVE", f"FOV F1 {f1:.4f} in {seconds:.0f} s", "0.8283 in 30 s")
    for processes in sorted({1, max(1, cpu_count() // 2)}):
        command = [*PREDICT, "--save=mask", "--batch_size=4", f"--processes={processes}"]
        first, many = (run([*command, accelerator], photographs, n)[0] for n in (1, images))
        rate = (images - 1) / (many - first)
        row(f"file to mask, `--processes {processes}`", f"{rate:.0f} a second", "200 a second")


def main() -> None:
    parser = ArgumentParser(description=__doc__, epilog="Other options go to `fit`.")
    parser.add_argument("--device", default="cuda", choices=("cuda", "cpu"))
    parser.add_argument("--images", type=int, default=2000, help="to time `predict` on")
    options, fit_options = parser.parse_known_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no CUDA device, so nothing was checked.")
    photographs = [sample.image for sample in open_split("drive").training]
    start_table(
        f"Masks on {options.device}, against fp32 on the CPU",
        *("weights", "type", "Dice", "largest gap in probability", "network, ms", "verdict"),
    )
    device = torch.device(options.device)
    verdicts = [
        (anatomy_agrees if name in ANATOMY else masks_agree)(name, device, photographs[0])
        for name in shipped()
    ]
    accelerator = f"--trainer.accelerator={options.device}"
    check_training(accelerator, *fit_options)
    time_targets(accelerator, photographs, options.images, *fit_options)
    if not all(verdicts):
        sys.exit("Some masks differ from the CPU's.")


if __name__ == "__main__":
    main()
