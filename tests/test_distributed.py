import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import drawing
import pytest
import torch
from conftest import command, contents, metrics_of, same_state, spawn, succeed

TWO = ("--trainer.accelerator", "cpu", "--trainer.devices", 2)

# Lightning saves the first rank's weights alone, so drift between ranks needs a witness.
WITNESS = """
import os, signal, torch
from lightning import Callback

class Witness(Callback):
    def on_train_end(self, trainer, task):
        torch.save([p.detach() for p in task.parameters()], f"rank{trainer.global_rank}.pt")

class Accident(Callback):
    def __init__(self, rank: int):
        self.rank = rank

    def on_train_batch_start(self, trainer, *_):
        if trainer.current_epoch == 2 and trainer.global_rank == self.rank:
            os.kill(os.getpid(), signal.SIGKILL)
"""
WITNESSED = "--trainer.callbacks=witness.Witness"


@pytest.fixture(autouse=True)
def witness(workplace):
    Path("witness.py").write_text(WITNESS)


def on_two(*arguments):
    outcome = spawn(*arguments, *TWO)
    assert (outcome.status, outcome.err) == (0, "")
    return outcome


def on_two_nodes(launcher, *arguments):
    """Each node is started by itself, and they meet on the loopback address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    ours = command(*arguments, "--trainer.accelerator=cpu", "--trainer.num_nodes=2")
    nodes = []
    for node in range(2):
        if launcher == "torchrun":
            meeting = ["--master-addr=127.0.0.1", f"--master-port={port}", f"--node-rank={node}"]
            words = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", *meeting]
            words, given = words + ours[1:], {}
        else:
            slurm = {"NTASKS": 2, "NNODES": 2, "NTASKS_PER_NODE": 1, "JOB_NAME": "job"}
            slurm |= {"PROCID": node, "NODEID": node, "LOCALID": 0, "NODELIST": "127.0.0.1"}
            given = {f"SLURM_{key}": str(value) for key, value in slurm.items()}
            words, given = ours, given | {"MASTER_PORT": str(port)}
        nodes.append(subprocess.Popen(words, env=os.environ | given))
    try:
        assert [node.wait(300) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()


def assert_same_results(images):
    assert contents("one/predict") == contents("two/predict")
    assert contents("one/test/pictures") == contents("two/test/pictures")
    one, two = (Path(f"{n}/test/metrics.json").read_text() for n in ("one", "two"))
    # A sum's last bit depends on the number of threads. The counts must be exact.
    one = json.loads(one, parse_float=lambda text: pytest.approx(float(text), abs=1e-6))
    two = json.loads(two)
    assert one | {"seconds_per_image": 0} == two | {"seconds_per_image": 0}
    assert len(two["per_image"]) == images


def same_on_both_ranks():
    return all(map(torch.equal, torch.load("rank0.pt"), torch.load("rank1.pt"), strict=True))


def assert_one_model_in_one_run():
    assert same_on_both_ranks()
    [run] = Path("runs").glob("*/version_*")
    assert sorted(path.name for path in run.glob("checkpoints/*")) == ["best.ckpt", "last.ckpt"]
    succeed("test", "--out", "scores")


@pytest.mark.parametrize(
    "options",
    [
        ("--config=dnet_drive", "--trainer.max_epochs=1"),
        ("--config=cas_drive", "--trainer.max_epochs=5", "--trainer.precision=bf16-mixed"),
    ],
    ids=["dnet", "cas"],
)
def test_two_processes_train_the_papers_models(options):
    short = ("--trainer.limit_train_batches=3", "--data.batch_size=4")
    on_two("fit", *options, *short, "--data.validation_subjects=1", WITNESSED)
    assert_one_model_in_one_run()


def test_two_processes_learn_and_a_killed_rank_resumes_to_the_same_weights(tiny):
    fit, last = ("fit", "--config", tiny), "runs/tiny/version_{}/checkpoints/last.ckpt".format
    on_two(*fit, WITNESSED)
    assert_one_model_in_one_run()
    assert metrics_of("scores")["fov"]["f1"] > 0.8
    for rank in (0, 1):
        accident = ("--trainer.callbacks+=witness.Accident", f"--trainer.callbacks.rank={rank}")
        # This returns only once both ranks have let go of the output.
        assert spawn(*fit, *accident, *TWO).status != 0
        assert torch.load(last(1 + rank))["epoch"] == 1
    assert same_state(last(1), last(2))
    assert "Epoch 2/3" not in on_two(*fit, "--ckpt_path", last(2)).out
    assert torch.load(last(2))["has_ended"]
    assert same_state(last(0), last(2))


def test_two_processes_give_what_one_gives(trained, tmp_path):
    drawing.write_drive(tmp_path / "drive", range(1, 6))
    for call in (("test", "--data.root", "drive"), ("predict", "drive/test/images")):
        succeed(
            *call, "--ckpt_path", trained, "--trainer.accelerator", "cpu", "--out", f"one/{call[0]}"
        )
        printed = on_two(*call, "--ckpt_path", trained, "--out", f"two/{call[0]}").out
    assert "5 segmented" in printed.splitlines()[-1]
    assert_same_results(5)


def test_processes_that_share_a_device_keep_its_precision_and_its_results(trained):
    drawing.write_drive(Path("drive"), range(1, 4))
    predict = ("predict", "drive/test/images", "--ckpt_path", trained, "--save=mask")
    predict += ("--trainer.precision=bf16-mixed",)
    succeed(*predict, "--out=one")
    Path("sitecustomize.py").write_text("import os; open(os.getenv('LOCAL_RANK', '0'), 'w')")
    path = os.pathsep.join([".", *sys.path])
    outcome = spawn(*predict, "--out=two", "--processes=2", env=os.environ | {"PYTHONPATH": path})
    assert (outcome.status, outcome.err, Path("1").exists()) == (0, "", True)
    assert contents("one") == contents("two")


@pytest.mark.parametrize(("launcher", "images"), [("torchrun", 3), ("slurm", 1)])
def test_two_nodes_train_and_give_what_one_process_gives(launcher, images, tiny, tmp_path):
    on_two_nodes(launcher, "fit", "--config", tiny, WITNESSED)
    assert same_on_both_ranks()
    [best] = Path("runs").glob("*/*/checkpoints/best.ckpt")
    drawing.write_drive(tmp_path / "drive", range(1, images + 1))
    for call in (("test", "--data.root", "drive"), ("predict", "drive/test/images")):
        succeed(*call, "--ckpt_path", best, "--trainer.accelerator=cpu", f"--out=one/{call[0]}")
        on_two_nodes(launcher, *call, "--ckpt_path", best, f"--out=two/{call[0]}")
    assert_same_results(images)


@pytest.mark.skipif(sys.platform != "linux", reason="finds the second rank through /proc")
def test_a_killed_rank_ends_a_prediction_and_it_resumes(trained, datasets):
    photograph = (datasets / "DRIVE/test/images/01_test.tif").read_bytes()
    Path("photos").mkdir()
    for index in range(100):
        Path(f"photos/{index}.tif").write_bytes(photograph)
    predict = ("predict", "photos", "--ckpt_path", trained, "--save", "[mask]")
    with subprocess.Popen(command(*predict, "--out", "two", *TWO)) as job:
        while job.poll() is None and not any(Path("two/masks").glob("*.png")):
            time.sleep(0.005)
        [second] = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        os.kill(int(second), 9)
        assert job.wait(120) != 0
    assert not Path("two/results.csv").exists()
    on_two(*predict, "--out", "two")
    succeed(*predict, "--out", "one", "--trainer.accelerator=cpu")
    assert contents("one") == contents("two")
