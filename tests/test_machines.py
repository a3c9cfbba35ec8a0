"""Signals, schedulers, and other people's computers."""

import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import cv2
import pytest
import torch
from conftest import call, command, logged, spawn, state, succeed
from drawing import eye, save
from lightning.pytorch.cli import LightningCLI
from lightning.pytorch.plugins import MixedPrecision

import retinaseg
from retinaseg.inference.precision import default_device
from retinaseg.threads import worker_count

LAST = Path("runs/tiny/version_0/checkpoints/last.ckpt")
LEGACY = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def stopped(number, is_under_way, *arguments):
    def default_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command(*arguments), preexec_fn=default_ctrl_c, **pipes) as process:
        while process.poll() is None and not is_under_way():
            time.sleep(0.01)
        process.send_signal(number)
        # This returns only once every rank has let go of the pipe.
        message = process.communicate(timeout=120)[1]
    assert process.returncode == 128 + number, message
    return message


@pytest.mark.parametrize(("number", "devices"), [(signal.SIGTERM, 1), (signal.SIGINT, 2)])
def test_a_stopped_fit_says_how_to_go_on(number, devices, tiny):
    fit = ("fit", "--config", tiny, "--trainer.max_epochs=999", f"--trainer.devices={devices}")
    advice = stopped(number, LAST.exists, *fit).partition(": retinaseg ")[2].splitlines()[0]
    epochs = torch.load(LAST)["epoch"] + 2
    printed = succeed(*shlex.split(advice), f"--trainer.max_epochs={epochs}", "--trainer.devices=1")
    assert printed.out.count("Epoch") == 1
    assert "max_epochs: 999" in (LAST.parents[1] / "config.earlier_1.yaml").read_text()


def test_a_stopped_predict_leaves_the_rest(trained):
    first = save(Path("photos/first.png"), eye(0)[0])
    for index in range(300):
        shutil.copy(first, f"photos/{index}.png")

    def done():
        return len(list(Path("predictions").glob(".records/*.json")))

    assert "same command" in stopped(
        signal.SIGTERM, done, "predict", "photos", "--ckpt_path", trained
    )
    assert done() < 300


@pytest.fixture
def slurm(monkeypatch):
    def set_job(**values):
        usual = {"JOB_NAME": "job", "NNODES": 1, "PROCID": 0, "LOCALID": 0, "NODEID": 0}
        # As a copy, since Lightning and the product both add to it.
        added = {f"SLURM_{key}": str(value) for key, value in (usual | values).items()}
        monkeypatch.setattr(os, "environ", dict(os.environ) | added)

    return set_job


def test_a_run_never_takes_up_a_requeued_checkpoint(slurm, tiny, trained):
    Path("runs").mkdir()
    shutil.copy(trained, "runs/hpc_ckpt_1.ckpt")
    slurm(NTASKS=1)
    assert "Epoch 1/3" in succeed("fit", "--config", tiny, "--data.dataset=stare").out
    succeed("test")


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ({"NTASKS": 4}, ["4 tasks", "--trainer.devices is 1"]),
        ({"NTASKS": 2, "NTASKS_PER_NODE": 2}, ["2 tasks", "--trainer.devices is 1"]),
        ({"NTASKS": 4, "NNODES": 2}, ["--ntasks-per-node"]),
    ],
)
def test_tasks_that_do_not_fit_the_devices_are_refused(job, words, slurm, tiny):
    slurm(**job)
    call("fit", "--config", tiny).refused(*words)
    assert not Path("runs").exists()


def test_processes_are_refused_among_a_jobs_tasks(slurm):
    slurm(NTASKS=2)
    save(Path("a.png"), eye(0)[0])
    call("predict", "a.png", "--trainer.devices=2", "--processes=2").refused("one task")


def test_a_job_of_one_task_uses_both_its_devices(slurm, tiny):
    slurm(NTASKS=1)
    fit = ("fit", "--config", tiny, "--trainer.devices=2", "--trainer.max_epochs=1")
    outcome = spawn(*fit, env=os.environ)
    assert (outcome.status, "2 × cpu" in outcome.out) == (0, True)


def test_threads_keep_to_the_jobs_and_the_containers_cpus(slurm, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: 6)
    assert worker_count() == 6
    slurm(NTASKS=1, CPUS_PER_TASK=3)
    assert worker_count() == 3


@pytest.mark.parametrize("model", ["compact", "cas"])
def test_fp16_training_passes_over_steps_that_overflow(model, tiny, monkeypatch):
    """Lightning scales the loss only on a GPU, so the CPU is given the same plugin."""
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**40, backoff_factor=2.0**-14)
    half = {"precision": None, "plugins": MixedPrecision("16-mixed", "cpu", scaler)}
    real = LightningCLI.instantiate_trainer
    monkeypatch.setattr(LightningCLI, "instantiate_trainer", lambda cli, **k: real(cli, **k | half))
    cas = ("--config=cas_drive", "--trainer.max_epochs=5", "--trainer.limit_train_batches=1")
    options = {"compact": ("--config", tiny, "--trainer.max_epochs=1"), "cas": cas}[model]
    succeed("fit", *options, "--data.batch_size=2", "--data.patches_per_image=2")
    assert 1 < scaler.get_scale() < 2.0**20
    [best] = Path("runs").rglob("best.ckpt")
    assert all(tensor.isfinite().all() for tensor in state(best).values())
    if model == "compact":
        assert logged(best.parents[1], "val_f1")[0] > 0.6


def test_a_mac_gets_its_cpu(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    assert default_device().type == "cpu"


def test_a_code_page_breaks_no_output_and_no_config(tiny):
    Path("mine.yaml").write_text("# żółć\n" + tiny.read_text(), "utf-8")
    for words in (("--help",), ("--config=mine.yaml", "--trainer.max_epochs=1")):
        env = os.environ | LEGACY | {"PYTHONIOENCODING": "cp437"}
        outcome = spawn("fit", *words, "--trainer.default_root_dir=żółć", env=env, errors="replace")
        assert (outcome.status, outcome.err) == (0, "")


def test_a_wrong_value_gets_a_plain_message():
    save(Path("a.png"), eye(0)[0])
    for option, words in (("--save=masks", "no output 'masks'"), ("--pixel_size_um=-1", "above 0")):
        outcome = call("predict", "a.png", option)
        outcome.refused(words)
        assert len(outcome.err.splitlines()) == 1
    with pytest.raises(retinaseg.UserError, match="no device 'gpu'"):
        retinaseg.load(device="gpu")
