"""Every measure. results.csv, the report and the manual's table take their columns from here."""

from collections.abc import Sequence

from retinaseg.errors import UserError
from retinaseg.inference.findings import Findings
from retinaseg.measures.definitions import Column, Measure, Value
from retinaseg.measures.quality import QUALITY
from retinaseg.measures.shape import SHAPE
from retinaseg.targets import Target

MEASURES = (QUALITY, SHAPE)


def measures_for(targets: Sequence[Target]) -> list[Measure]:
    """Those whose needs the targets meet; and a point or a grade is its own measure."""
    names = {target.name for target in targets}
    measures = [measure for measure in MEASURES if names.issuperset(measure.needs)]
    measures += [_position(target) for target in targets if target.kind == "point"]
    measures += [_grade(target) for target in targets if target.kind == "grade"]
    columns = [column.name for measure in measures for column in measure.columns]
    columns += [target.name for target in targets if target.is_map]
    if doubled := sorted({name for name in columns if columns.count(name) > 1}):
        raise UserError(f"results.csv has a column {doubled[0]} already. Rename that target.")
    return measures


def _position(target: Target) -> Measure:
    name = target.name
    columns = tuple(
        Column(f"{name}_{axis}_px", "px", f"the {line} of {name} in the upright input, if in view")
        for axis, line in (("x", "column"), ("y", "row"))
    )

    def compute(findings: Findings) -> dict[str, Value]:
        position = findings[name].position or (None, None)
        return {column.name: value for column, value in zip(columns, position, strict=True)}

    return Measure(f"{name} position", 1, (name,), columns, compute)


def _grade(target: Target) -> Measure:
    name = target.name
    grade = Column(name, "", f"the likeliest of {', '.join(target.classes)}")
    chance = Column(f"{name}_probability", "fraction", f"the probability of that {name}")

    def compute(findings: Findings) -> dict[str, Value]:
        chances = findings[name].probabilities
        return {grade.name: target.classes[chances.argmax()], chance.name: float(chances.max())}

    return Measure(f"{name} grade", 1, (name,), (grade, chance), compute)


def manual_table() -> str:
    """The table in docs/measures.md."""
    columns = [column for measure in MEASURES for column in measure.columns]
    rows = [f"| `{each.name}` | {each.unit} | {each.definition} |" for each in columns]
    return "\n".join(["| column | unit | definition |", "|---|---|---|", *rows])
