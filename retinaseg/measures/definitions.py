"""What a measure declares about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from retinaseg.inference.findings import Findings

# None is an empty cell: there was nothing to measure.
Value = float | str | None


@dataclass(frozen=True)
class Column:
    name: str
    unit: str
    definition: str


@dataclass(frozen=True)
class Measure:
    """Gives `columns` from the findings that it `needs`.

    Raise `version` when a definition changes: `predict` then does this measure again.
    `reads_masks_only` lets saved masks stand in for the network.
    """

    name: str
    version: int
    needs: tuple[str, ...]
    columns: tuple[Column, ...]
    compute: Callable[[Findings], Mapping[str, Value]]
    reads_masks_only: bool = False
    reads_pixel_size: bool = False

    def fingerprint(self, pixel_size_um: float | None) -> list[float | None]:
        """All that its values depend on, besides the findings."""
        return [self.version, *[pixel_size_um] * self.reads_pixel_size]

    def of(self, findings: Findings) -> dict[str, Value]:
        values = self.compute(findings)
        return {column.name: values[column.name] for column in self.columns}
