"""What prediction needs besides the network."""

from dataclasses import dataclass
from typing import Literal, get_args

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
        if self.form not in get_args(Form):
            raise UserError(f"There is no form '{self.form}'. Choose {', '.join(get_args(Form))}.")
