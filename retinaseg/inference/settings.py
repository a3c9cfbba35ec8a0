"""What prediction needs besides the network."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from retinaseg.errors import UserError
from retinaseg.imaging.preprocess import Preprocessing

FIXED = "fixed before training"
FROM_AN_OPTION = "given as an option"
NOT_RECORDED = "not recorded"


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
    `sources` says, for each of the others, where its value came from.
    """

    preprocessing: Preprocessing
    fov_diameter: tuple[float, float]
    threshold: float
    flips: bool = False
    shrink_above: float | None = None
    odds_by_diameter: tuple[tuple[float, float], ...] = ()
    red_in_grey: float = 1.0
    enlarge_below: float = 0.0
    sources: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    def changed(self, source: str, **values: Any) -> "Settings":
        return replace(self, **values, sources=self.sources | dict.fromkeys(values, source))

    def with_sources(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"value": value, "source": self.sources.get(name, NOT_RECORDED)}
            for name, value in asdict(self).items()
            if name != "sources"
        }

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
