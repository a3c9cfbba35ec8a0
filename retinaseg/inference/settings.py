"""What prediction needs besides the network."""

from dataclasses import dataclass, replace
from typing import Literal

from retinaseg.errors import UserError
from retinaseg.imaging.preprocess import Preprocessing

Form = Literal["fast", "published", "pretrained"]


@dataclass(frozen=True)
class Settings:
    """Stored with the weights. A FOV is scaled into the range `fov_diameter`, in pixels."""

    preprocessing: Preprocessing
    fov_diameter: tuple[float, float]
    threshold: float
    threshold_source: str
    flips: bool = False
    form: Form = "fast"

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise UserError(f"The threshold must lie between 0 and 1, not {self.threshold}.")

    def overridden(
        self, threshold: float | None = None, flips: bool | None = None, form: Form | None = None
    ) -> "Settings":
        settings = replace(
            self, flips=self.flips if flips is None else flips, form=form or self.form
        )
        if threshold is None:
            return settings
        return replace(settings, threshold=threshold, threshold_source="given as an option")
