"""What prediction needs besides the network."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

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

    A piece of a mask that covers fewer than `least_piece` pixels at that scale is dropped.
    `fine_edges` places a voted mask's edge between those pixels, as every other mask's is.
    `sources` says, for each of the others, where its value came from.
    """

    preprocessing: Preprocessing
    fov_diameter: tuple[float, float]
    threshold: float
    flips: bool = False
    least_piece: int = 0
    fine_edges: bool = True
    sources: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    def changed(self, source: str, **values: Any) -> Settings:
        return replace(self, **values, sources=self.sources | dict.fromkeys(values, source))

    def with_sources(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"value": value, "source": self.sources.get(name, NOT_RECORDED)}
            for name, value in asdict(self).items()
            if name != "sources"
        }
