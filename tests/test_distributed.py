import json
from pathlib import Path

import drawing
import pytest
import torch
from conftest import contents, spawn, succeed

TWO = ("--trainer.accelerator", "cpu", "--trainer.devices", 2)

# Lightning saves the first rank's weights alone, so drift between ranks needs a witness.
WITNESS = """
import torch
from lightning import Callback

class Witness(Callback):
    def on_train_end(self, trainer, task):
        torch.save([p.detach() for p in task.parameters()], f"rank{trainer.global_rank}.pt")
"""


def on_two(*arguments):
    outcome = spawn(*arguments, *TWO)
    assert (outcome.status, outcome.err) == (0, "")
    return outcome


@pytest.mark.parametrize("model", ["single", "cas"])
def test_two_processes_train_one_model(model, tiny):
    Path("witness.py").write_text(WITNESS)
    cas = ("cas_drive.yaml", "--trainer.max_epochs", 5, "--data.patches_per_image", 4)
    config = (tiny,) if model == "single" else (*cas, "--trainer.precision", "bf16-mixed")
    witness = ("--trainer.callbacks", "witness.Witness")
    on_two("fit", "--config", *config, "--data.validation_subjects", 1, *witness)
    assert all(map(torch.equal, torch.load("rank0.pt"), torch.load("rank1.pt")))
    [run] = Path("runs").glob("*/version_*")
    assert sorted(path.name for path in run.glob("checkpoints/*")) == ["best.ckpt", "last.ckpt"]
    succeed("test", "--out", "scores")
    if model == "single":
        assert json.loads(Path("scores/metrics.json").read_text())["fov"]["f1"] > 0.8


@pytest.mark.parametrize("images", [1, 5])
def test_two_processes_give_what_one_gives(images, trained, tmp_path):
    drawing.write_drive(tmp_path / "drive", range(1, images + 1))
    for call in (("test", "--data.root", "drive"), ("predict", "drive/test/images")):
        succeed(
            *call, "--ckpt_path", trained, "--trainer.accelerator", "cpu", "--out", f"one/{call[0]}"
        )
        printed = on_two(*call, "--ckpt_path", trained, "--out", f"two/{call[0]}").out
    assert f"{images} segmented" in printed.splitlines()[-1]
    assert contents("one/predict") == contents("two/predict")
    assert contents("one/test/pictures") == contents("two/test/pictures")
    one, two = (json.loads(Path(f"{n}/test/metrics.json").read_text()) for n in ("one", "two"))
    assert one | {"seconds_per_image": 0} == two | {"seconds_per_image": 0}
    assert len(two["per_image"]) == images
