"""What a measure declares about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from retinaseg.anatomy.eye import Eye

# None is an empty cell: there was nothing to measure.
Value = float | str | None
Values = dict[str, Value]
# Under this key a measure says why cells are empty.
NOTE = "notes"
# A coarser photograph loses too many vessels to compare with others. In pixels across the FOV.
LEAST_DIAMETER = 400


@dataclass(frozen=True)
class Column:
    """Every column is in measures.csv, and the usual ones in results.csv too."""

    name: str
    unit: str
    definition: str
    is_usual: bool = True
    caveat: str = ""


@dataclass(frozen=True)
class Measure:
    """Gives `columns` from the findings that it `needs`, and from the Eye's `options`.

    Raise `version` when a definition changes: `predict` then does this measure again.
    What `compute` leaves out is an empty cell. Saved masks cannot stand in for the network if it
    `reads_probability`. `method` and `references` go into a folder's methods paragraph.
    """

    name: str
    version: int
    needs: tuple[str, ...]
    columns: tuple[Column, ...]
    compute: Callable[[Eye], Mapping[str, Value]]
    options: tuple[str, ...] = ()
    reads_probability: bool = False
    needs_detail: bool = False
    method: str = ""
    references: tuple[str, ...] = ()

    def fingerprint(self, options: Mapping[str, Value]) -> list[Value]:
        """All that its values depend on, besides the findings."""
        return [self.version, *(options[name] for name in self.options)]

    def of(self, eye: Eye) -> tuple[Values, str]:
        """Each column's value, and a note."""
        if self.needs_detail and eye.fov.diameter < LEAST_DIAMETER:
            found: Mapping[str, Value] = {
                NOTE: f"vessels not measured: the field of view is under {LEAST_DIAMETER} px across"
            }
        else:
            found = self.compute(eye)
        values = {column.name: found.get(column.name) for column in self.columns}
        plain = {name: float(v) if isinstance(v, float) else v for name, v in values.items()}
        return plain, str(found.get(NOTE) or "")
