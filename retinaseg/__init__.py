"""Find the blood vessels in fundus photographs. Research software, not for diagnosis."""

# Else `inspect.signature` would look up the names that only the type checker imports.
from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retinaseg.errors import UnreadableImage, UserError

if TYPE_CHECKING:
    from retinaseg.cas.predictor import Form
    from retinaseg.cohort.job import Output
    from retinaseg.cohort.summaries import Summary
    from retinaseg.inference.predictor import Predictor

__all__ = ["UnreadableImage", "UserError", "analyse", "load", "predict"]
__version__ = "0.3.0"


def load(
    weights: str | os.PathLike[str] = "default",
    *,
    threshold: float | None = None,
    flips: bool | None = None,
    form: Form | None = None,
    style: str | None = None,
    network: str | type | None = None,
    device: str | None = None,
) -> Predictor:
    """Open shipped weights by name, or a checkpoint file; then call `.segment(image)`.

    Args:
        weights: A name such as "default" or "dnet-drive", or a path.
        threshold: Replaces the threshold stored with the weights.
        flips: Average over the four mirror images. By default, as stored with the weights.
        form: For CAS: "fast", "published", or its "pretrained" U-Net alone.
        style: Draw vessels as this dataset's labellers do, such as "drive".
        network: For weights of your own network: its class, or "FILE.py:CLASS".
        device: Such as "cpu" or "cuda:1". By default, a GPU if there is one.
    """
    # Imported here, so that `import retinaseg` and the light commands do not wait for torch.
    from retinaseg.inference.engine import Engine
    from retinaseg.model import Model

    model = Model.open(weights, network).chosen(threshold, flips, form, style)
    return model.predictor(Engine.on(device))


def analyse(
    photos: Any,
    *,
    mask: Any = None,
    weights: str | os.PathLike[str] = "default",
    anatomy: Iterable[str | os.PathLike[str]] = (),
    pixel_size_um: float | None = None,
    min_quality: float | None = None,
    accept_all: bool = False,
    device: str | None = None,
    **options: Any,
) -> Any:
    """Find and measure all that `predict` does, without writing anything.

    Args:
        photos: A file or an array gives one `Analysis`. A list of them, a folder or a sheet gives
            a sequence, in which an unreadable photograph has the status "failed".
        mask: For one photograph, its vessels as a file or an array, in place of the network's.
        options: Those of `load`. The others are those of the command `predict`.
    """
    from retinaseg.analysis import analyse

    job = {"pixel_size_um": pixel_size_um, "min_quality": min_quality, "accept_all": accept_all}
    return analyse(photos, mask, weights, anatomy, device, job, options)


def predict(
    photos: str | os.PathLike[str],
    out: str | os.PathLike[str] = "predictions",
    *,
    weights: str | os.PathLike[str] = "default",
    anatomy: Iterable[str | os.PathLike[str]] = (),
    save: Iterable[Output] | None = None,
    pixel_size_um: float | None = None,
    min_quality: float | None = None,
    accept_all: bool = False,
    overwrite: bool = False,
    device: str | None = None,
    batch_size: int = 1,
    **options: Any,
) -> Summary:
    """Do what the command `retinaseg predict` does, with its options and those of `load`."""
    from retinaseg.cohort.job import Job
    from retinaseg.cohort.listing import find_photos
    from retinaseg.cohort.pipeline import run
    from retinaseg.inference.engine import Engine
    from retinaseg.team import Team

    team, engine = Team.open(weights, anatomy, **options), Engine.on(device, batch_size)
    job = Job.asked(
        Path(out),
        team.targets,
        save,
        pixel_size_um,
        min_quality=min_quality,
        accept_all=accept_all,
        overwrite=overwrite,
    )
    return run(job, find_photos(Path(photos).expanduser())[0], team, engine)
