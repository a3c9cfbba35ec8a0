"""The LightningDataModule of every dataset."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from jsonargparse.typing import (
    ClosedUnitInterval,
    NonNegativeInt,
    OpenUnitInterval,
    PositiveFloat,
    PositiveInt,
)
from lightning import LightningDataModule

from retinaseg.data.catalogue import Split, hold_out, open_split, require_test_labels
from retinaseg.data.epoch_pools import Pools, has_room_for_another
from retinaseg.data.layouts import OWN_FOLDER, dataset_name
from retinaseg.data.own_folder import Folders, as_path
from retinaseg.data.pool import TrainingImage
from retinaseg.data.samples import Case, Sample, load_case
from retinaseg.data.sampling import Batches, Geometry, PatchSampler, WholeImageSampler
from retinaseg.data.sharding import Shard
from retinaseg.data.shelf import Shelf, Shelved
from retinaseg.data.variations import Variations
from retinaseg.errors import UserError
from retinaseg.imaging.likeness import Gallery
from retinaseg.imaging.preprocess import Preprocessing
from retinaseg.targets import EYE, VESSELS, Target
from retinaseg.threads import cpu_count, in_threads


@dataclass
class Source:
    """A dataset to train on, among others.

    Args:
        dataset: A public dataset's name, or folder for your own.
        root: Its folder.
        images: Its training split, or all of it.
        weight: Its share of the patches, relative to the other sources.
        style: Its name among the network's `styles`. By default the dataset's.
    """

    dataset: str
    root: str | None = None
    images: Literal["training", "all"] = "training"
    weight: PositiveFloat = PositiveFloat(1)
    style: str | None = None


@dataclass(frozen=True)
class EpochPlan:
    """What a stage of training asks of an epoch's patches."""

    sampler: PatchSampler
    batch_size: int | None = None
    share: float = 1.0


def _absolute(typed: Any) -> Any:
    if isinstance(typed, dict):
        return {name: _absolute(each) for name, each in typed.items()}
    return (path := as_path(typed)) and str(path.resolve())


def _read(
    sample: Sample, targets: Sequence[Target], diameters: tuple[float, float], style: str
) -> TrainingImage:
    return TrainingImage.of(load_case(sample, targets), diameters, style)


class FundusDataModule(LightningDataModule):
    """Patches or whole images for training, and whole images for validation and test.

    Args:
        dataset: drive, stare, chase, hrf, fives, rite, hrf-av, idrid, drishti, deepdrid; folder.
        root: The dataset's folder. By default $RETINASEG_DATA/<NAME>, else ./data/<NAME>.
        images: Your own folder of photographs, in place of `dataset` and `root`.
        labels: Their labels' folder; with several targets, a folder for each by name.
        fov: Their FOV masks' folder, if there is one.
        sheet: A sheet of your own images, with their labels, subjects and splits.
        split: One that the dataset names, such as 8/20 for chase; or fold:K/N, or first:N.
        validation_subjects: How many subjects leave the training images for validation.
        train_on: Train on these in place of `dataset`. If it is not among them, its whole
            training split is the validation set.
        targets: What to learn, each as {name, kind, classes}. By default the vessels.
        preprocessing: Colours relative to their background, with or without blue; or CAS's.
            By default relative, or that of the weights that are fine-tuned.
        fov_diameter: The least and greatest FOV diameter that the network sees, in pixels.
            By default, the range of the training images, or of the weights that are fine-tuned.
        sampling: Train on patches; or on whole images, whatever `patch_size` says.
        narrowest: Whole images are also cut to narrower fields, down to this share of their own.
        patch_size: The side of a patch, in pixels.
        patches_per_image: Drawn in an epoch from each image of the pool, over all devices.
        best_of: Of this many places for a patch, take that with the most vessel edge. Not for CAS.
        pool_size: Whole images augmented for an epoch. By default, each training image once.
        batch_size: Patches in a step, on each device.
        augmentation: mild changes tone; strong also imitates disease and other cameras.
        copies: This many patches, up to half a batch, repeat others shrunk, grey or compressed.
        warped: The share of patches turned by any angle and zoomed; the others are only flipped.
        zoom: The greatest zoom of a warped patch, in or out.
        num_workers: Threads that cut patches. By default none on a CPU, and up to 4 a GPU.
    """

    def __init__(
        self,
        dataset: str | None = None,
        root: str | None = None,
        images: str | None = None,
        labels: str | dict[str, str] | None = None,
        fov: str | None = None,
        sheet: str | None = None,
        split: str | None = None,
        validation_subjects: NonNegativeInt = NonNegativeInt(2),
        train_on: list[Source] | None = None,
        targets: list[Target] | None = None,
        preprocessing: Preprocessing | None = None,
        fov_diameter: tuple[PositiveFloat, PositiveFloat] | None = None,
        sampling: Literal["patches", "whole"] = "patches",
        narrowest: OpenUnitInterval | None = None,
        patch_size: PositiveInt = PositiveInt(48),
        patches_per_image: PositiveInt = PositiveInt(200),
        pool_size: PositiveInt | None = None,
        batch_size: PositiveInt = PositiveInt(32),
        augmentation: Literal["none", "mild", "strong"] = "mild",
        copies: NonNegativeInt = NonNegativeInt(0),
        warped: ClosedUnitInterval = ClosedUnitInterval(0.5),
        zoom: PositiveFloat = PositiveFloat(1.2),
        num_workers: NonNegativeInt | None = None,
        best_of: PositiveInt = PositiveInt(1),
    ) -> None:
        super().__init__()
        if images or sheet:
            dataset = OWN_FOLDER
        elif dataset and dataset != OWN_FOLDER and (labels or fov):
            raise UserError("Give --data.images beside --data.labels or --data.fov.")
        if dataset is None:
            raise UserError(
                "Name the data: give --config, such as dnet_drive.yaml, or --data.dataset."
            )
        if fov_diameter and not 16 <= fov_diameter[0] <= fov_diameter[1]:
            raise UserError("Give --data.fov_diameter as [least, greatest], from 16 pixels up.")
        self.dataset, self.root, self.split_name = dataset_name(dataset), root, split
        self.validation_subjects, self.train_on = validation_subjects, train_on
        self.targets = tuple(targets or [VESSELS])
        if len({target.name for target in self.targets}) < len(self.targets):
            raise UserError("Give each of --data.targets a name of its own.")
        self.own = {"images": images, "labels": labels, "fov": fov, "sheet": sheet}
        self.preprocessing: Preprocessing = preprocessing or "relative"
        self.names_preprocessing = preprocessing is not None
        self.fov_diameter: tuple[float, float] | None = fov_diameter
        self.sampling, self.copies, self.best_of = sampling, copies, best_of
        self.narrowest = narrowest if narrowest and sampling == "whole" else 1.0
        is_augmented = augmentation != "none"
        self.geometry = Geometry(
            patch_size, warped if is_augmented else 0, zoom, is_augmented, EYE not in self.targets
        )
        self.patches_per_image, self.pool_size = patches_per_image, pool_size
        self.batch_size, self.augmentation, self.num_workers = batch_size, augmentation, num_workers
        self.plan: Callable[[int], EpochPlan] | None = None
        self.seed = torch.initial_seed()
        self.scores_training_split = False
        self._ahead: dict[int, Future[Batches]] = {}
        self.images: list[Shelved] = []
        self.validation: list[Case] = []
        self.seen: dict[str, str] = {}
        self.signatures: dict[str, str] = {}

    def inherit(self, preprocessing: Preprocessing, fov_diameter: tuple[float, float]) -> None:
        """Before `setup`: take these where the options leave them open."""
        self.preprocessing = self.preprocessing if self.names_preprocessing else preprocessing
        self.fov_diameter = self.fov_diameter or fov_diameter

    def identity(self) -> dict[str, Any]:
        """The options that find the same test images again."""
        own = {name: _absolute(typed) for name, typed in self.own.items() if typed}
        return {
            "dataset": self.dataset,
            "root": _absolute(self.root),
            "split": self.split_name,
        } | own

    def open(self, split: str | None) -> Split:
        folders = Folders.typed(self.targets, self.root, **self.own)  # type: ignore[arg-type]
        return open_split(self.dataset, folders, split, self.targets)

    def setup(self, stage: str) -> None:
        self.split = self.open(self.split_name)
        if self.scores_training_split:
            self.split = replace(self.split, test=self.split.training)
        elif stage == "test":
            require_test_labels(self.split)
        elif not self.images:
            self._load_training()

    def _load_training(self) -> None:
        groups, validation = self._training_groups()
        self.validation = [load_case(sample, self.targets) for sample in validation]
        self.seen = {case.fingerprint: "validation" for case in self.validation}
        self.signatures = {case.fingerprint: case.likeness.signature() for case in self.validation}
        held_out = Gallery(self.signatures.values())

        shelf, (least, most) = Shelf(), np.divide(self.fov_diameter or (0, np.inf), self.narrowest)

        def prepare(sample: Sample, style: str) -> tuple[str, str, Shelved]:
            case = load_case(sample, self.targets)
            if case.fingerprint in self.seen or held_out.holds(case.likeness):
                raise UserError(f"{sample.image} repeats a validation image. Remove one.")
            read = partial(_read, sample, self.targets, (least, most), style)
            image = shelf.add(TrainingImage.of(case, (least, most), style), read)
            return case.fingerprint, case.likeness.signature(), image

        styles = [each.style or dataset_name(each.dataset) for each, own in groups for _ in own]
        prepared = in_threads(prepare, [sample for _, own in groups for sample in own], styles)
        self.images = [image for *_, image in prepared]
        self.seen |= {fingerprint: "training" for fingerprint, *_ in prepared}
        self.signatures |= {fingerprint: signature for fingerprint, signature, _ in prepared}
        for target in self.targets:
            if not any(target in image.targets for image in self.images):
                place = f"a folder {target.name}/" if target.is_map else f"{target.name}.csv"
                raise UserError(
                    f"No training image has a label of {target.name}. Add "
                    f"{'labels/' if target == VESSELS else place}, or change --data.targets."
                )
        chances = [source.weight / len(own) for source, own in groups for _ in own]
        # The margin keeps other photographs from the same camera at their own scale.
        diameters = [image.diameter * self.narrowest for image in self.images]
        low, high = self.fov_diameter or (0.97 * min(diameters), 1.03 * max(diameters))
        self.diameters = (round(float(low), 1), round(float(high), 1))
        self.pools = Pools(
            self.images,
            np.divide(chances, sum(chances)),
            Variations(self.targets, self.augmentation == "strong", self.diameters, self.narrowest),
            self.augmentation,
            self.preprocessing,
            with_copies=self.copies > 0,
        )
        self.sampler = PatchSampler(self.geometry, self.best_of)
        if self.sampling == "whole":
            side = max(max(image.shape) for image in self.images)
            self.sampler = WholeImageSampler(
                replace(self.geometry, size=int(side * self.narrowest))
            )

    def _training_groups(self) -> tuple[list[tuple[Source, list[Sample]]], list[Sample]]:
        """Each source with its images, and the validation images."""
        groups, validation = [], self.split.training
        for source in self.train_on or [Source(self.dataset)]:
            if dataset_name(source.dataset) == self.dataset and source.root in (None, self.root):
                split = self.split
            else:
                split = open_split(source.dataset, source.root, targets=self.targets)
            samples = split.training
            if not samples:
                raise UserError(
                    f"The split '{split.name}' of {split.dataset} has no training images."
                )
            if split is self.split:
                samples, validation = hold_out(samples, self.validation_subjects)
            if source.images == "all":
                samples = samples + [each for each in split.test if each not in split.training]
            groups.append((source, samples))
        return groups, validation

    def batches(self, epoch: int, rank: int = 0, ranks: int = 1) -> Batches:
        plan = self.plan(epoch) if self.plan else EpochPlan(self.sampler)
        seed = (self.seed, epoch, rank)
        rng = np.random.default_rng(seed)

        picked = self.pools.pick(self.pool_size or len(self.images), rng, plan.sampler)
        batch_size = plan.batch_size or self.batch_size
        steps = max(
            1, round(len(picked) * self.patches_per_image * plan.share / batch_size / ranks)
        )
        pools = self.pools.parts(picked, rng, plan.sampler, steps)
        copies = min(self.copies, batch_size // 2)
        return Batches(
            pools, self.targets, plan.sampler, seed, steps, batch_size, copies, self._workers()
        )

    def _place(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)

    def _workers(self) -> int:
        trainer = self.trainer
        if self.num_workers is not None or not trainer:
            return self.num_workers or 0
        on_gpu = trainer.strategy.root_device.type == "cuda"
        return min(4, cpu_count() // trainer.num_devices) if on_gpu else 0

    def train_dataloader(self) -> Batches:
        """The next epoch's pool is made while this one trains, if both fit in memory."""
        epoch, epochs = (
            (self.trainer.current_epoch, self.trainer.max_epochs) if self.trainer else (0, 1)
        )
        ahead = self._ahead.pop(epoch, None)
        batches = ahead.result() if ahead else self.batches(epoch, *self._place())
        if epoch + 1 != epochs and has_room_for_another(batches.pool):
            maker = ThreadPoolExecutor(1)
            self._ahead = {epoch + 1: maker.submit(self.batches, epoch + 1, *self._place())}
            maker.shutdown(wait=False)
        return batches

    def val_dataloader(self) -> Shard[Case, Case] | list[Any]:
        return Shard(self.validation, lambda case: case, *self._place()) if self.validation else []

    def test_dataloader(self) -> Shard[Sample, Case | UserError]:
        """A bad file comes as its error, so that every rank still reaches the end."""

        def load(sample: Sample) -> Case | UserError:
            try:
                return load_case(sample, self.targets)
            except UserError as error:
                return UserError(str(error))

        return Shard(self.split.test, load, *self._place())

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        """Whole images stay where they are: the engine moves what it needs."""
        if isinstance(batch, list):
            return batch
        return super().transfer_batch_to_device(batch, device, dataloader_idx)
