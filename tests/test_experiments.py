import json
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import contents, succeed

from experiments import plan, report, run
from experiments.claims import Gap, seed_noise
from experiments.provenance import RESULTS, origin_of_shipped, read_json
from experiments.steadiness import icc
from retinaseg.cli.main import main
from retinaseg.imaging.files import sha256_of_file
from retinaseg.inference.settings import NOT_RECORDED, Settings
from retinaseg.weights import locate

PROJECT = Path(__file__).parents[1]
ENTRIES = [(e, name, entry) for e, each in plan.EXPERIMENTS.items() for name, entry in each.items()]


@pytest.fixture(autouse=True)
def in_the_project(workplace, monkeypatch):
    monkeypatch.chdir(PROJECT)


def test_the_page_is_what_the_result_files_give():
    for path, content in report.pages().items():
        assert path.read_text("utf-8") == content


def test_the_readme_repeats_only_measured_scores():
    scores = set(re.findall(r"\b0\.\d{4}\b", Path("README.md").read_text("utf-8")))
    assert len(scores) >= 8
    assert scores <= set(re.findall(r"0\.\d{4}", "".join(report.pages().values())))


def test_each_result_names_its_origin_and_is_of_todays_weights():
    for experiment, name, entry in ENTRIES:
        result = report.load(experiment)[name]
        assert re.fullmatch(r"[0-9a-f]{7,}", result["scoring"]["commit"])
        assert not result["protocol"]["seen_in_training"]
        if not isinstance(entry.source, plan.PeerMaps):
            stated = result["protocol"]["inference"]
            assert set(stated) >= {field.name for field in fields(Settings)} - {
                "sources",
                "least_piece",
                "fine_edges",
            }
            assert NOT_RECORDED not in {setting["source"] for setting in stated.values()}
        if isinstance(entry.source, plan.Shipped):
            assert result["weights_sha256"] == sha256_of_file(locate(entry.source.name))
        elif isinstance(entry.source, plan.Run):
            training = result["training"]
            assert (training["configs"], training["seed"]) == (
                entry.source.files,
                entry.source.seed,
            )
            assert re.fullmatch(r"[0-9a-f]{7,}", training["commit"])


@pytest.mark.parametrize("name", ["anatomy", "steadiness", "integers"])
def test_figures_of_several_weights_are_of_todays(name):
    hashes = read_json(RESULTS / f"{name}.json")["weights_sha256"]
    assert hashes == origin_of_shipped()["weights_sha256"]


def test_the_icc_is_mcgraw_and_wongs():
    # The first two judges of Shrout and Fleiss's example, by their mean squares.
    one, other = np.array([[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2]])
    rows, judges, error = 4.6833, 80.0833, 0.6833
    assert icc(one, other) == pytest.approx(
        (rows - error) / (rows + error + (judges - error) / 3), abs=1e-4
    )


def test_each_variants_config_says_what_its_name_says(capsys):
    for name in plan.VARIANTS:
        files = plan.EXPERIMENTS["dnet-ablation"][f"{name}_seed_0_on_drive"].source.files
        with pytest.raises(SystemExit):
            main(["fit", *(f"--config={file}" for file in files), "--print_config"])
        config = yaml.safe_load(capsys.readouterr().out)
        network = config["model"]["init_args"]["network"]["init_args"]
        words = ["".join(map(str, network["dilations"]))]
        words += ["msif", *map(str, network["msif_rates"])] * network["msif"]
        assert ("_".join(words), config["data"]["patch_size"]) == (name, 256)
        assert not network["start_at_centre"]


def test_an_experiment_runs_and_repeats_nothing(tiny, tmp_path, tmp_path_factory, monkeypatch):
    project = tmp_path_factory.mktemp("project")
    monkeypatch.chdir(project)
    subprocess.run(["git", "init", "-q"], check=True)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *author, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    monkeypatch.setattr(plan, "CONFIGS", tiny.parent)
    monkeypatch.setitem(plan.EXPERIMENTS, "trial", {"a": plan.Entry(plan.Run(("tiny",), seed=3))})
    places = [f"--work={tmp_path}/work", f"--results={tmp_path}/results"]
    monkeypatch.setattr(sys, "argv", ["run", "trial", *places])
    run.main()
    first = contents(tmp_path)
    run.main()
    assert contents(tmp_path) == first
    [best] = tmp_path.glob("work/*/*/*/checkpoints/best.ckpt")
    assert "seed_everything: 3" in (best.parents[1] / "config.yaml").read_text()
    succeed("test", "--ckpt_path", best, "--out", tmp_path / "direct")
    direct = json.loads((tmp_path / "direct/metrics.json").read_text())
    result = json.loads(first["results/trial/a.json"])
    [branch] = project.glob(".git/refs/heads/*")
    assert result["training"]["commit"] == branch.read_text()[:7]
    assert result["fov"] == direct["fov"]
    assert np.sum(result["image_counts"]["fov"], 0)[0] == direct["fov"]["tp"]


def test_a_gap_is_paired_by_image():
    def result(missed):
        counts = [[100 * n - missed * n, 10 * n * n, 5000, missed * n] for n in range(1, 11)]
        tp, fp, _, fn = np.sum(counts, 0)
        scores = {"f1": 2 * tp / (2 * tp + fp + fn)}
        images = list("abcdefghij")
        return [
            {
                "protocol": {"images": images, "dataset": "drive"},
                "image_counts": {"fov": counts},
                "fov": scores,
            }
        ]

    gap = Gap.between(result(10), result(11), "fov")
    # The images differ by a third in F1, yet each of them gains about 0.005.
    assert 0.004 < gap.low < gap.value < gap.high < 0.006
    assert Gap.between(result(10), result(10), "fov") == Gap(0, 0, 0)


@pytest.mark.parametrize(
    ("gap", "claimed", "verdict"),
    [
        (Gap(0.005, 0.003, 0.007), 0.006, "held"),
        (Gap(0.005, 0.003, 0.007), 0.02, "held, at a smaller size"),
        (Gap(0.001, 0.0005, 0.0015), 0.002, "within noise"),
        (Gap(0.005, -0.001, 0.011), None, "within noise"),
        (Gap(0.0, -0.001, 0.001), 0.01, "did not hold: no gap of that size"),
        (Gap(-0.005, -0.007, -0.003), None, "did not hold: reversed"),
    ],
)
def test_verdicts(gap, claimed, verdict):
    assert gap.verdict(0.002, claimed) == verdict


def test_seed_noise_covers_19_in_20_gaps():
    scores = np.random.default_rng(0).normal(0.8, 0.003, (20_000, 2))
    gaps = np.abs(scores[::2].mean(1) - scores[1::2].mean(1))
    assert np.mean(gaps < seed_noise(scores)) == pytest.approx(0.954, abs=0.01)
