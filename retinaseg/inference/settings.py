"""What prediction needs besides the network."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from retinaseg.errors import UserError
from retinaseg.imaging.preprocess import Preprocessing

Form = Literal["fast", "published", "pretrained"]


def check_threshold(threshold: float) -> None:
    if not 0 < threshold < 1:
        raise UserError(f"The threshold must lie between 0 and 1, not {threshold}.")


@dataclass(frozen=True)
class Settings:
    """Stored with the weights. A FOV is scaled into the range `fov_diameter`, in pixels.

    Before that, one wider than `shrink_above` is shrunk by up to a third, but not below it,
    and one narrower than `enlarge_below` is enlarged to that.
    `odds_by_diameter` pairs a photograph's own FOV diameter with a factor on the odds of vessel.
    `red_in_grey` scales the red plane of a grey photograph.
    """

    preprocessing: Preprocessing
    fov_diameter: tuple[float, float]
    threshold: float
    threshold_source: str
    flips: bool = False
    shrink_above: float | None = None
    form: Form = "fast"
    odds_by_diameter: tuple[tuple[float, float], ...] = ()
    red_in_grey: float = 1.0
    enlarge_below: float = 0.0

    def working_diameter(self, diameter: float) -> float:
        # Near a sensor's own resolution, the grain hides wide, faint vessels from the network.
        if self.shrink_above and diameter > self.shrink_above:
            diameter = max(self.shrink_above, diameter * 2 / 3)
        return min(max(diameter, self.enlarge_below, self.fov_diameter[0]), self.fov_diameter[1])

    def odds(self, diameter: float) -> float:
        """A vessel is at least a pixel wide, so it covers more of a coarse photograph."""
        if not self.odds_by_diameter:
            return 1.0
        diameters, factors = np.log(sorted(self.odds_by_diameter)).T
        return float(np.exp(np.interp(np.log(diameter), diameters, factors)))

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        if self.form not in get_args(Form):
            raise UserError(f"There is no form '{self.form}'. Choose {', '.join(get_args(Form))}.")
