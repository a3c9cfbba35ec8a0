"""Find the blood vessels in fundus photographs. Research software, not for diagnosis."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from retinaseg.errors import UnreadableImage, UserError

if TYPE_CHECKING:
    from retinaseg.cas.predictor import Form
    from retinaseg.cohort.job import Output
    from retinaseg.cohort.pipeline import Summary
    from retinaseg.inference.predictor import Predictor

__all__ = ["UnreadableImage", "UserError", "load", "predict"]
__version__ = "0.2.0"


def load(
    weights: str | os.PathLike[str] = "default",
    *,
    threshold: float | None = None,
    flips: bool | None = None,
    form: "Form | None" = None,
    device: str | None = None,
) -> "Predictor":
    """Open shipped weights by name, or a checkpoint file; then call `.segment(image)`.

    Args:
        weights: A name such as "default" or "dnet-drive", or a path.
        threshold: Replaces the threshold stored with the weights.
        flips: Average over the four mirror images. By default, as stored with the weights.
        form: For CAS: "fast", "published", or its "pretrained" U-Net alone.
        device: Such as "cpu" or "cuda:1". By default, a GPU if there is one.
    """
    # Imported here, so that `import retinaseg` and the light commands do not wait for torch.
    from retinaseg.inference.engine import Engine
    from retinaseg.model import Model

    return Model.open(weights, threshold, flips, form).predictor(Engine.on(device))


def predict(
    photos: str | os.PathLike[str],
    out: str | os.PathLike[str] = "predictions",
    *,
    weights: str | os.PathLike[str] = "default",
    save: "Iterable[Output] | None" = None,
    pixel_size_um: float | None = None,
    overwrite: bool = False,
    threshold: float | None = None,
    flips: bool | None = None,
    form: "Form | None" = None,
    device: str | None = None,
    batch_size: int = 1,
) -> "Summary":
    """Do what the command `retinaseg predict` does, with its options and those of `load`."""
    from retinaseg.cohort.job import Job
    from retinaseg.cohort.pipeline import begin, finish, process
    from retinaseg.inference.engine import Engine
    from retinaseg.model import Model

    model, engine = Model.open(weights, threshold, flips, form), Engine.on(device, batch_size)
    job = Job.asked(Path(out), model.weights.targets, save, pixel_size_um, overwrite)
    found, _ = begin(job, Path(photos).expanduser(), model, engine)
    return finish(job, found, list(process(job, found, model.predictor(engine))))
