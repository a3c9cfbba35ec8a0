"""Find the blood vessels in fundus photographs. Research software, not for diagnosis."""

import os
from typing import TYPE_CHECKING

from retinaseg.errors import UnreadableImage, UserError

if TYPE_CHECKING:
    from retinaseg.inference.segmenter import Segmenter
    from retinaseg.inference.settings import Form

__all__ = ["UnreadableImage", "UserError", "load"]
__version__ = "0.2.0"


def load(
    weights: str | os.PathLike[str] = "default",
    *,
    threshold: float | None = None,
    flips: bool | None = None,
    form: "Form | None" = None,
    device: str | None = None,
) -> "Segmenter":
    """Open shipped weights by name, or a checkpoint file; then call `.segment(image)`.

    Args:
        weights: A name such as "default" or "dnet-drive", or a path.
        threshold: Replaces the threshold stored with the weights.
        flips: Average over the four mirror images. By default, as stored with the weights.
        form: For CAS: "fast", "published", or its "pretrained" U-Net alone.
        device: Such as "cpu" or "cuda:1". By default, a GPU if there is one.
    """
    # Imported here, so that `import retinaseg` and the light commands do not wait for torch.
    import torch

    from retinaseg.inference.precision import default_device
    from retinaseg.inference.segmenter import Segmenter
    from retinaseg.weights.checkpoint import load_weights

    loaded = load_weights(weights).overridden(threshold, flips, form)
    return Segmenter(loaded.network, loaded.settings, torch.device(device or default_device()))
