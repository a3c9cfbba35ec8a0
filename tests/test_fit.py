import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import drawing
import numpy as np
import onnxruntime
import pytest
import torch
import yaml
from conftest import call, command, contents, logged, same_state, spawn, state, succeed

import retinaseg
from retinaseg.cli.configs import PACKAGED
from retinaseg.inference.engine import Engine
from retinaseg.inference.result import prepare
from retinaseg.model import Model
from retinaseg.weights import locate

RUN = Path("runs/tiny/version_0")
ANATOMY = {"artery_vein": "artery_vein", "landmarks": "fovea", "quality": "overall"}
OVERLAYS = {"dnet_paper": "dnet_drive", "cas_paper": "cas_drive"}
OVERLAYS |= {f"without_{name}": "compact_default" for name in ("stare", "chase", "hrf")}


@pytest.mark.parametrize(
    "name", sorted({path.stem for path in PACKAGED.glob("*.yaml")} - {*ANATOMY})
)
def test_every_packaged_config_trains_and_tests(name, tmp_path):
    configs = [f"--config={each}.yaml" for each in (OVERLAYS.get(name), name) if each]
    data = []
    if name == "finetune":
        drawing.write_own(tmp_path / "own/train")
        drawing.write_own(tmp_path / "own/test", 2, seed=5000)
        data = ["--data.root", "own"]
    short = ["--trainer.max_epochs", 5 if "cas" in name else 1, "--trainer.limit_train_batches", 1]
    short += ["--data.pool_size", 2, "--data.batch_size", 2, "--data.fov_diameter", "[88,92]"]
    succeed("fit", *configs, *data, *short)
    succeed("test", *configs, "--out", "scores")
    record = json.loads(Path("scores/metrics.json").read_text())
    assert record["source"]["name"].startswith("runs")
    assert 0 <= record["fov"]["auc_roc"] <= 1
    assert record["protocol"]["seen_in_training"] == []


@pytest.mark.parametrize(("name", "target"), ANATOMY.items())
def test_the_configs_of_the_anatomy_train_test_and_export(name, target, datasets, monkeypatch):
    data = shutil.copytree(datasets, Path("data"))
    drawing.write_anatomy(data)
    monkeypatch.delenv("RETINASEG_DATA")
    fit = ["fit", f"--config={name}.yaml", "--trainer.max_epochs=1", "--data.pool_size=24"]
    fit += ["--trainer.limit_train_batches=1", "--data.fov_diameter=[64,64]"]
    if name != "artery_vein":
        call(*fit).refused("hf download")
        fit.append("--model.network.encoder=null")
    succeed(*fit)
    [best] = Path("runs").rglob("best.ckpt")
    succeed("test", "--ckpt_path", best, "--out=scores")
    assert json.loads(Path("scores/metrics.json").read_text())["targets"][target]["intervals"]
    if name == "landmarks":
        succeed("export", "--ckpt_path", best, "--out=model.onnx")
        exact = Model.open(best).predictor(Engine(torch.device("cpu"), torch.float32))
        session = onnxruntime.InferenceSession("model.onnx")
        for image in (drawing.eye(1)[0][12:-12], drawing.eye(1)[0][:, 12:-12]):
            disc, *_ = session.run(None, {"image": prepare(image, exact.settings).batch})
            assert np.allclose(disc[0], exact.find(image)["disc"].view_probability, atol=1e-3)


def test_training_learns_and_keeps_its_best_epoch(trained):
    run = trained.parents[1]
    scores = logged(run, "val_f1")
    checkpoint = torch.load(trained, weights_only=True)
    assert len(scores) == 3
    assert drawing.load(run / "curves.png").shape[1] > 1500
    assert max(scores) > 0.9
    assert scores[checkpoint["epoch"]] == max(scores)
    stored = checkpoint["retinaseg"]["settings"]["threshold"]
    assert stored == pytest.approx(logged(run, "threshold")[checkpoint["epoch"]])
    assert torch.load(run / "checkpoints/last.ckpt", weights_only=True)["epoch"] == 2
    assert yaml.safe_load((run / "config.yaml").read_text())["data"]["patches_per_image"] == 16


def test_a_second_run_leaves_the_first_and_the_seed_decides_it(tiny):
    short = ("--trainer.max_epochs", 1)
    succeed("fit", "--config", tiny, *short)
    first = contents(RUN)
    succeed("fit", "--config", RUN / "config.yaml")
    succeed("fit", "--config", tiny, *short, "--seed_everything", 1)
    assert contents(RUN) == first
    best = [f"runs/tiny/version_{n}/checkpoints/best.ckpt" for n in range(3)]
    assert same_state(best[0], best[1])
    assert not same_state(best[0], best[2])
    assert best[2] in succeed("test").out


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(tiny):
    fit = ("fit", "--config", tiny, "--trainer.max_epochs", 5)
    last = RUN / "checkpoints/last.ckpt"
    with subprocess.Popen(command(*fit), stdout=subprocess.DEVNULL) as process:
        while not last.exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert torch.load(last, weights_only=True)["epoch"] < 4
    resumed = spawn(*fit, "--ckpt_path", last)
    assert (resumed.status, resumed.err) == (0, "")
    succeed(*fit)
    for name in ("last", "best"):
        assert same_state(*(f"runs/tiny/version_{n}/checkpoints/{name}.ckpt" for n in (0, 1)))


def test_going_on_from_a_finished_run_makes_a_new_one(tiny):
    succeed("fit", "--config", tiny, "--trainer.max_epochs", 1)
    first = contents(RUN)
    resume = ("fit", "--config", RUN / "config.yaml", "--ckpt_path", RUN / "checkpoints/last.ckpt")
    call(*resume).refused("--trainer.max_epochs")
    call(*resume, "--data.dataset", "stare").refused("another set of images")
    succeed(*resume, "--trainer.max_epochs", 2)
    assert contents(RUN) == first
    assert Path("runs/tiny/version_1/checkpoints/best.ckpt").exists()


def test_fine_tuning_starts_from_the_weights_and_remembers_their_images(trained, tmp_path):
    drawing.write_own(tmp_path / "own")
    succeed(
        *("fit", "--config", "finetune.yaml", "--data.root", "own", "--model.weights", trained),
        *(
            "--trainer.max_steps",
            1,
            "--model.optimisation.lr",
            1e-9,
            "--data.preprocessing",
            "relative",
        ),
    )
    tuned = "runs/finetune/version_0/checkpoints/best.ckpt"
    kernel = "network.stem.0.0.weight"
    assert torch.allclose(state(tuned)[kernel], state(trained)[kernel], atol=1e-6)
    seen = torch.load(tuned, weights_only=True)["retinaseg"]["seen"]
    assert len(seen) == 20 + 4


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--config", "nope.yaml"], ["nope.yaml", "dnet_drive.yaml"]),
        (["--data.root", "nowhere"], ["nowhere", "retinaseg data drive"]),
        (["--data.dataset", "mars"], ["mars", "chase"]),
        (["--data.split", "half"], ["half", "20/20"]),
        (["--data.batch_size", 0], ["batch_size"]),
        (["--data.validation_subjects", 20], ["--data.validation_subjects"]),
        (["--data.validation_subjects", 0], ["--model.threshold"]),
        (["--data.preprocessing", "clahe"], ["channels"]),
        (["--model.threshold", 3], ["threshold"]),
        (["--trainer.max_epochs", -1], ["--trainer.max_epochs"]),
        (["--trainer.accelerator", "abacus"], ["abacus"]),
        (["--trainer.precision", "16-true"], ["16-mixed"]),
        (["--trainer.max_epoch_s", 3], ["max_epoch_s"]),
        (["--ckpt_path", "dnet-drive"], ["--model.weights"]),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_run(tiny, options, words):
    call("fit", "--config", tiny, *options).refused(*words)
    assert not Path("runs").exists()


def test_a_diverged_run_saves_no_weights(tiny):
    huge = ("--model.optimisation.method", "sgd", "--model.optimisation.lr", 1e30)
    call("fit", "--config", tiny, *huge).refused("diverged")
    assert not list(Path("runs").rglob("*.ckpt"))


def test_a_config_saved_on_windows_gives_the_same_run(tiny):
    Path("windows.yaml").write_text(tiny.read_text(), encoding="utf-8-sig", newline="\r\n")
    printed = [
        succeed("fit", "--config", each, "--print_config") for each in (tiny, "windows.yaml")
    ]
    assert printed[0] == printed[1]
    assert "patches_per_image: 8" in printed[0].out


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_config_in_another_encoding_is_named(tiny, encoding):
    Path("mine.yaml").write_text("# café\n" + tiny.read_text(), encoding)
    call("fit", "--config", "mine.yaml").refused("mine.yaml", "UTF-8")


def test_the_profiler_and_a_users_own_warning_are_shown_and_no_other(tiny):
    Path("mine.py").write_text(
        "import lightning, warnings\n"
        "class Worried(lightning.Callback):\n"
        "    def on_train_start(self, *_): warnings.warn('look here')\n"
    )
    options = ("--trainer.callbacks=mine.Worried", "--trainer.profiler=simple")
    outcome = spawn("fit", "--config", tiny, "--trainer.max_epochs=1", *options)
    assert (outcome.status, outcome.err.count("Warning")) == (0, 1)
    assert "look here" in outcome.err
    assert "training_step" in outcome.out + outcome.err


def test_a_run_whose_loss_explodes_names_no_best_weights(tiny):
    outcome = call("fit", "--config", tiny, "--model.optimisation.lr=30")
    outcome.refused("exploded")
    assert "Best weights" not in outcome.out


@pytest.mark.parametrize("weights", ["default", "compact-drive"])
def test_a_fine_tune_that_learns_nothing_changes_no_probability(weights, retina):
    drawing.write_own(Path("own"), 1)
    short = ("--trainer.max_steps=2", "--data.pool_size=1", "--model.optimisation.lr=0")
    succeed(
        "fit", "--config=finetune.yaml", "--data.root=own", f"--model.weights={weights}", *short
    )
    tuned = "runs/finetune/version_0/checkpoints/best.ckpt"
    before, after = (retinaseg.load(w).segment(retina[300:400, :, 1]) for w in (weights, tuned))
    assert np.array_equal(before.probability, after.probability)
    assert before.threshold == after.threshold


def test_a_fine_tune_may_renew_its_parents_batch_statistics():
    drawing.write_own(Path("own"), 1)
    short = ("--trainer.max_steps=2", "--data.pool_size=1", "--model.keep_statistics=false")
    succeed("fit", "--config=finetune.yaml", "--data.root=own", "--model.optimisation.lr=0", *short)
    before, after = state(locate("default")), state("runs/finetune/version_0/checkpoints/best.ckpt")
    changed = {
        n.rpartition(".")[2] for n in after if not torch.equal(before[n].float(), after[n].float())
    }
    assert {"running_mean", "running_var"} <= changed
