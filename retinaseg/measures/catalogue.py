"""Every measure. results.csv, the report and the manual's table take their columns from here."""

from collections.abc import Sequence

from retinaseg.anatomy.eye import Eye
from retinaseg.errors import UserError
from retinaseg.measures.calibres import CALIBRES
from retinaseg.measures.definitions import Column, Measure, Values
from retinaseg.measures.landmarks import LANDMARKS
from retinaseg.measures.quality import QUALITY, UNCERTAINTY
from retinaseg.measures.regions import REGIONAL
from retinaseg.measures.shape import SCALE, SHAPE
from retinaseg.targets import CLARITY, DISC_CENTRE, EYE, FOVEA, OVERALL, PICTURE, VESSELS, Target

MEASURES = (QUALITY, UNCERTAINTY, SCALE, CALIBRES, SHAPE, REGIONAL, LANDMARKS)
# Beside vessels, these only serve the measures above and the screening.
MEANS = (DISC_CENTRE, EYE, OVERALL, CLARITY, PICTURE)


def measures_for(targets: Sequence[Target]) -> list[Measure]:
    """Those whose needs the targets meet; and a point or a grade is its own measure."""
    names = {target.name for target in targets}
    measures = [measure for measure in MEASURES if names.issuperset(measure.needs)]
    own = [target for target in targets if target not in MEANS or VESSELS not in targets]
    measures += [_position(target) for target in own if target.kind == "point"]
    measures += [_grade(target) for target in own if target.kind == "grade"]
    columns = [column.name for measure in measures for column in measure.columns]
    columns += [target.name for target in targets if target.is_map]
    if doubled := sorted({name for name in columns if columns.count(name) > 1}):
        raise UserError(f"results.csv has a column {doubled[0]} already. Rename that target.")
    return measures


def _position(target: Target) -> Measure:
    name = target.name
    columns = tuple(
        Column(
            f"{name}_{axis}_px", "px", f"the {line} of the {name} in the upright input, if in view"
        )
        for axis, line in (("x", "column"), ("y", "row"))
    )

    def compute(eye: Eye) -> Values:
        position = eye.found[name].position or (None, None)
        return {column.name: value for column, value in zip(columns, position, strict=True)}

    return Measure(f"{name} position", 1, (name,), columns, compute)


def _grade(target: Target) -> Measure:
    name = target.name
    grade = Column(name, "", f"the likeliest of {', '.join(target.classes)}")
    chance = Column(f"{name}_probability", "fraction", f"the probability of that {name}")

    def compute(eye: Eye) -> Values:
        chances = eye.found[name].probabilities
        return {grade.name: target.classes[chances.argmax()], chance.name: float(chances.max())}

    return Measure(f"{name} grade", 1, (name,), (grade, chance), compute)


def manual_table() -> str:
    """The table in docs/measures.md."""
    columns = [column for measure in (*MEASURES, _position(FOVEA)) for column in measure.columns]
    rows = [f"| `{c.name}` | {c.unit} | {c.definition} |" for c in columns if c.is_usual]
    return "\n".join(["| column | unit | definition |", "|---|---|---|", *rows])
