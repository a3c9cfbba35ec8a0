from pathlib import Path

import cv2
import drawing
import numpy as np
import pytest
import torch
from conftest import call, same_state, succeed
from watching import Watcher

import retinaseg
from retinaseg.cas import routing
from retinaseg.cas.patch_classes import class_map, patch_class
from retinaseg.cas.predictor import VotedSegmentation
from retinaseg.imaging.fov import estimate_fov
from retinaseg.imaging.view import View
from retinaseg.measures.widths import vessel_types, vessel_widths

SHORT = ("fit", "--config", "cas_drive.yaml", "--data.patches_per_image", 2, "--data.batch_size", 4)
SHORT += ("--trainer.accelerator", "cpu", "--data.pool_size", 8)
RUN = Path("runs/cas_drive/version_0")


@pytest.mark.parametrize(
    ("width", "read_as", "kind"),
    [(1, 2, 1), (2, 2, 1), (3, 4, 2), (4, 4, 2), (5, 6, 3), (6, 6, 3), (9, 10, 3)],
)
def test_upright_vessels_of_known_width(width, read_as, kind):
    label = np.zeros((60, 200), bool)
    label[20 : 20 + width, 10:190] = True
    widths = vessel_widths(label)
    assert (widths[20 : 20 + width, 30:170] == read_as).all()
    assert (vessel_types(widths, (3, 5))[:, 30:170] == kind * label[:, 30:170]).all()


@pytest.mark.parametrize("degrees", [20, 45, 70])
def test_slanted_vessels_of_known_width(degrees):
    rows, columns = np.mgrid[:200, :200] - 100
    across = rows * np.cos(np.radians(degrees)) - columns * np.sin(np.radians(degrees))
    for offset, width, kind in ((-30, 1.5, 1), (0, 4, 2), (30, 8, 3)):
        label = np.abs(across - offset - 0.2) < width / 2
        types = vessel_types(vessel_widths(label), (3, 5))
        assert np.mean(types[label & (np.hypot(rows, columns) < 70)] == kind) > 0.8


def test_a_patch_takes_its_majority_and_an_empty_one_is_capillary():
    assert patch_class(np.array([0, 0, 0, 0, 1, 3, 3, 2])) == 2
    assert patch_class(np.zeros(9, np.uint8)) == 0
    types = cv2.resize(
        np.random.default_rng(0).integers(4, size=(6, 6), dtype="u1"), (90, 90), None, 0, 0, 0
    )
    for y, x in [(24, 24), (40, 61), (66, 30)]:
        assert class_map(types, 3)[y, x] == patch_class(types[y - 24 : y + 24, x - 24 : x + 24])


def plain_loop(image, classify, experts):
    height, width = image.shape[2:]
    probabilities = [[[] for _ in range(width)] for _ in range(height)]
    chosen = set()
    for top in sorted({*range(0, height - 47, 5), height - 48}):
        for left in sorted({*range(0, width - 47, 5), width - 48}):
            patch = image[..., top : top + 48, left : left + 48]
            kind = int(classify(patch).argmax())
            chosen.add(kind)
            outputs = [expert(patch)[0].numpy() for expert in experts]
            output = outputs[kind] if kind in (0, len(experts) - 1) else np.mean(outputs, 0)
            for y in range(48):
                for x in range(48):
                    probabilities[top + y][left + x].append(output[y, x])
    assert len(chosen) == len(experts)
    mean = [[np.mean(pixel) for pixel in row] for row in probabilities]
    votes = [[np.mean(np.array(pixel) > 0.5) for pixel in row] for row in probabilities]
    return np.array(mean), np.array(votes)


@pytest.mark.parametrize("classes", [1, 2, 3, 4])
def test_both_forms_route_and_vote_as_a_plain_loop(classes):
    """With networks that see one pixel each, a patch and the whole image must agree exactly."""
    image = torch.rand(1, 2, 59, 77, generator=torch.Generator().manual_seed(classes))
    image[0, 1] = (torch.arange(77) - 23.4) / 29 * (classes - 1)
    centres = torch.arange(classes)[:, None, None]
    experts = [lambda x, power=0.4 * 2**k: x[:, 0] ** power for k in range(classes)]

    def evidence(images):
        return -((images[:, 1:] - centres) ** 2)

    def classify(patches):
        return evidence(patches).mean((2, 3))

    expected = plain_loop(image, classify, experts)
    for found in (
        routing.published(image, classify, experts, 0.5),
        routing.fast(image, evidence, experts, 0.5),
    ):
        np.testing.assert_allclose(np.array(found), expected, atol=1e-5)


def equal(one, other):
    return all(
        map(torch.equal, one.state_dict().values(), other.state_dict().values(), strict=True)
    )


def parts(network):
    return [network.classifier, network.pretrained, *network.experts]


def test_each_stage_trains_its_own_network_on_its_own_patches():
    watch = ("--trainer.callbacks", "watching.Watcher")
    printed = succeed(*SHORT, "--trainer.max_epochs", 5, "--data.patches_per_image", 6, *watch).out
    for words in ("classifier", "pretraining", "fine-tuning middle", "capillary", "%"):
        assert words in printed
    assert len(Watcher.epochs) == 5
    for stage, epoch in enumerate(Watcher.epochs):
        pairs = zip(parts(epoch["before"]), parts(epoch["after"]), strict=True)
        assert [not equal(*pair) for pair in pairs] == [index == stage for index in range(5)]
        assert len(epoch["classes"]) > 1 if stage < 2 else epoch["classes"] == {stage - 2}
        if stage >= 2:
            assert equal(parts(epoch["before"])[stage], Watcher.epochs[1]["after"].pretrained)


def test_a_run_resumed_at_or_inside_a_stage_ends_as_an_unbroken_one():
    fit = (*SHORT, *(f"--model.{stage}.epochs=2" for stage in ("pretraining", "fine_tuning")))
    fit += ("--model.classifier.epochs=1", "--data.validation_subjects", 1)
    succeed(*fit, "--trainer.callbacks", "watching.Watcher")
    call("test", "--ckpt_path", "after4.ckpt").refused("fine-tuning capillary", "Finish it")
    for version, epochs in enumerate((1, 2, 3, 6), start=1):
        succeed(*fit, "--ckpt_path", f"after{epochs}.ckpt")
        resumed = RUN.with_name(f"version_{version}")
        assert same_state(RUN / "checkpoints/last.ckpt", resumed / "checkpoints/last.ckpt")
    assert torch.load(RUN / "checkpoints/best.ckpt", weights_only=True)["epoch"] == 8


@pytest.mark.parametrize("classes", [1, 2, 4])
def test_other_numbers_of_classes(classes):
    drawing.write_drive(Path("drive"), range(21, 25), size=300, widths=(4, 6, 8, 10))
    epochs = classes + 1 + (classes > 1)
    succeed(
        *SHORT, "--data.root", "drive", "--model.classes", classes, "--trainer.max_epochs", epochs
    )
    predictor = retinaseg.load(RUN / "checkpoints/best.ckpt")
    assert len(predictor.experts) == classes
    assert predictor.segment(drawing.eye(0)[0]).mask.shape == (96, 105)


def test_refusals():
    call(*SHORT, "--model.width_thresholds", "[3,50]").refused("[3.0, 50.0]", "'wide' is empty")
    call(*SHORT, "--model.width_thresholds", "[3]").refused("2 width thresholds")
    call(*SHORT, "--model.classes", 5).refused("1 to 4")
    call(*SHORT, "--trainer.max_epochs", 2).refused("5 stages")
    assert not Path("runs").exists()


def test_a_pool_of_one_image_that_lacks_a_class_trains_every_stage():
    for number, widths in ((21, (1,)), (22, (4,)), (23, (6,))):
        drawing.write_drive(Path("drive"), [number], size=160, widths=widths)
    options = ("--data.root=drive", "--data.pool_size=1", "--data.patches_per_image=12")
    succeed(*SHORT, *options, "--trainer.max_epochs=11", "--trainer.callbacks=watching.Watcher")
    assert Watcher.epochs[-1]["classes"] == {2}
    assert {min(epoch["classes"]) for epoch in Watcher.epochs} == {0, 1, 2}


def test_a_voted_mask_is_enlarged_as_finely_as_its_probability():
    view = View(estimate_fov(drawing.eye(0, 400)[0]), 0.25)
    rows, columns = np.indices(view.shape)
    probability = (0.5 + (6 - abs(rows - 30 - 0.3 * columns)) / 8).clip(0, 1).astype(np.float32)
    votes = (probability > 0.5).astype(np.float32)
    fine, coarse = (
        VotedSegmentation(view, probability, 0.5, view_votes=votes, has_fine_edges=each)
        for each in (True, False)
    )
    expected = fine.probability > 0.5
    assert (fine.mask != expected).sum() < 10 < 100 < (coarse.mask != expected).sum()
