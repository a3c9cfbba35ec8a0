"""A toy network learns a class map, a point and a grade, with no code of its own in the package."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
from conftest import call, metrics_of, rows_of, succeed
from drawing import eye, load, save
from sklearn import metrics

import retinaseg
from retinaseg.inference.findings import read_outputs
from retinaseg.inference.result import prepare
from retinaseg.inference.settings import Settings
from retinaseg.targets import Target

TOY = """
model:
  class_path: SingleNetwork
  init_args:
    network: {class_path: Compact, init_args: {widths: [16, 16, 16], out_channels: 6}}
data:
  dataset: folder
  targets:
    - {name: spots, kind: classes, classes: [none, bright, dark]}
    - {name: dot, kind: point}
    - {name: grain, kind: grade, classes: [smooth, noisy]}
  sampling: whole
  augmentation: none
  patches_per_image: 8
  batch_size: 4
trainer: {max_epochs: 5, accelerator: cpu}
"""


def toy_eye(seed):
    """A bright and a dark spot, mostly a blue dot, and noise in every other one."""
    rng, (image, _, fov) = np.random.default_rng(seed), eye(seed, 64, (1,))
    spots, turn = np.zeros(fov.shape, np.uint8), rng.uniform(0, 7)
    places = [(int(36 + 16 * np.cos(a)), int(32 + 16 * np.sin(a))) for a in turn + np.arange(3) * 2]
    for number, colour in ((1, (255, 230, 120)), (2, (90, 30, 20))):
        cv2.circle(spots, places[number], 6, number, -1)
        image[spots == number] = colour
    dot = places[0] if seed % 4 else None
    if dot:
        cv2.circle(image, dot, 2, (120, 120, 255), -1)
    image = image + fov[..., None] * rng.normal(0, 7 * (seed % 2), image.shape)
    return image.clip(0, 255).astype(np.uint8), spots, dot, ("smooth", "noisy")[seed % 2]


def write_toys(root, seeds, without_spots=()):
    dots, grades = ["image,x,y"], ["image,grade"]
    for seed in seeds:
        image, spots, dot, grade = toy_eye(seed)
        save(root / f"images/{seed}.png", image)
        if seed not in without_spots:
            save(root / f"spots/{seed}.png", spots)
        dots.append(",".join(map(str, [f"{seed}.png", *(dot or ("", ""))])))
        grades.append(f"{seed},{grade}")
    (root / "dot.csv").write_text("\n".join(dots))
    (root / "grain.csv").write_text("\n".join(grades))


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    root = tmp_path_factory.mktemp("toy")
    write_toys(root / "train", range(20), without_spots=(3, 8))
    write_toys(root / "test", range(100, 108), without_spots=[107])
    (root / "toy.yaml").write_text(TOY)
    place = (f"--data.root={root}", f"--trainer.default_root_dir={root}/.runs")
    succeed("fit", "--config", root / "toy.yaml", *place)
    return root, root / ".runs/toy/version_0/checkpoints/best.ckpt"


def test_predict_writes_each_finding_and_test_scores_those(toy):
    root, best = toy
    succeed("predict", root / "test/images", "--ckpt_path", best)
    printed = succeed("test", "--ckpt_path", best, "--out", "scores").out
    rows, scores = rows_of("predictions"), metrics_of("scores")["targets"]
    errors, true, found = [], [], []
    for seed in range(100, 108):
        (image, spots, dot, grade), row = toy_eye(seed), rows[f"{seed}.png"]
        assert (row["grain"], bool(row["dot_x_px"])) == (grade, bool(dot))
        if dot:
            error = np.hypot(float(row["dot_x_px"]) - dot[0], float(row["dot_y_px"]) - dot[1])
            errors.append(error / (0.94 * 64))
        if seed != 107:
            inside = retinaseg.load(best).find(image).photograph.fov.mask()
            true += spots[inside].tolist()
            found += load(Path("predictions", row["spots"]))[inside].tolist()
    each = metrics.f1_score(true, found, average=None)
    assert each.min() > 0.9
    assert max(errors) < 0.03
    assert scores["spots"]["fov"]["f1"] == pytest.approx(each.mean())
    assert scores["spots"]["fov"]["f1_dark"] == pytest.approx(each[2])
    assert len(scores["spots"]["per_image"]) == 7
    assert scores["dot"]["frame"]["error_fov_diameters"] == pytest.approx(np.mean(errors), rel=0.05)
    assert scores["dot"]["frame"]["f1"] == scores["grain"]["frame"]["accuracy"] == 1
    low, high = scores["spots"]["intervals"]["fov"]["f1"]
    assert low <= each.mean() <= high
    assert "spots: F1, dark" in printed
    call("compare", "scores", "scores/metrics.json").refused("no scores of vessels")


def test_both_exports_find_the_same(toy):
    image = toy_eye(101)[0]
    expected = retinaseg.load(toy[1]).find(image)
    for name in ("toy.onnx", "toy.pt"):
        succeed("export", "--ckpt_path", toy[1], "--out", name)
    session = onnxruntime.InferenceSession("toy.onnx")
    stored = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    prepared = prepare(image, Settings(**stored["retinaseg"]))
    planes = np.concatenate(session.run(None, {"image": prepared.batch}))
    targets = [Target(**target) for target in stored["retinaseg_targets"]]
    shared = retinaseg.load("toy.pt").find(image)
    for found in (read_outputs(prepared.view, planes, targets, 0.5), shared):
        assert np.mean(found["spots"].classes == expected["spots"].classes) > 0.995
        assert found["dot"].position == pytest.approx(expected["dot"].position, abs=0.2)
    with pytest.raises(retinaseg.UserError, match="not vessels"):
        retinaseg.load("toy.pt").segment(image)


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("dot.csv", "image,x,y\n1.png,3,", ["dot.csv", "line 2"]),
        ("dot.csv", "image,across,down\n1.png,3,4", ["dot.csv", "x, y"]),
        ("grain.csv", "image,grade\n1.png,rough", ["smooth or noisy"]),
        ("grain.csv", "image,grade\nnobody.png,noisy", ["nobody.png"]),
        ("grain.csv", "image,grade", ["No training image", "grain.csv"]),
        ("spots/1.png", np.full((64, 73), 9, np.uint8), ["1.png", "0 to 2"]),
    ],
)
def test_a_bad_label_is_named(toy, file, content, words):
    path = Path(shutil.copytree(toy[0] / "train", "own"), file)
    path.write_text(content) if isinstance(content, str) else save(path, content)
    call("fit", "--config", toy[0] / "toy.yaml", "--data.root=own").refused(*words)


def test_the_network_must_fit_the_targets(toy):
    fit = ("fit", "--config", toy[0] / "toy.yaml", "--data.root", toy[0])
    call(*fit, "--model.network.out_channels=1").refused("out_channels", "need 6")
