"""Result files as the cells of Markdown tables."""

from collections.abc import Iterable, Sequence

from experiments.claims import Gap
from experiments.plan import DATASETS, EXPERIMENTS
from experiments.provenance import RESULTS, Result, read_json
from retinaseg.evaluation.tables import number

NAMES = dict(zip(DATASETS, ("DRIVE", "STARE", "CHASE_DB1", "HRF"), strict=True))
HEADLINE = ("FOV F1", "95% interval", "FOV AUC", "frame F1", "frame AUC")


def load(experiment: str) -> dict[str, Result]:
    names = EXPERIMENTS[experiment]
    return {name: read_json(RESULTS / experiment / f"{name}.json") for name in names}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return number(value) if isinstance(value, float) else str(value)

    lines = (f"| {' | '.join(map(cell, row))} |" for row in [header, ["---"] * len(header), *rows])
    return "\n".join(lines)


def headline(result: Result) -> list[object]:
    fov, frame, (low, high) = result["fov"], result["frame"], result["f1_interval"]
    return [fov["f1"], f"{low:.3f}–{high:.3f}", fov["auc_roc"], frame["f1"], frame["auc_roc"]]


def flips(result: Result) -> str:
    return "on" if result["protocol"].get("flips", True) else "off"


def duration(result: Result) -> str:
    seconds = result["training"].get("seconds")
    threads = result["training"].get("hardware", "").partition(", ")[2]
    return f"{seconds / 60:.1f} min, {threads}" if seconds else ""


def gap_cells(gap: Gap) -> list[str]:
    return [f"{gap.value:+.4f}", f"{gap.low:+.4f} to {gap.high:+.4f}"]
