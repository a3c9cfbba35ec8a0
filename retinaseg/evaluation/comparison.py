"""Several results of one protocol side by side, and published figures apart from them."""

import csv
from pathlib import Path

from retinaseg.errors import UserError
from retinaseg.evaluation.bootstrap import interval, resampled
from retinaseg.evaluation.record import Result
from retinaseg.evaluation.tables import TITLES, Sheet, caveat, data_note, number, span

PUBLISHED = Path(__file__).with_name("published.csv")
COMPARED = ("f1", "auc_roc")


def require_one_protocol(results: dict[str, Result]) -> None:
    def facets(result: Result) -> dict[str, object]:
        protocol = result.record["protocol"]
        return {
            "dataset": protocol["dataset"],
            "test images": protocol["images"],
            "split": protocol["split"],
            "labels or FOV masks": [tally.reference for tally in result.tallies],
            "use of test images in training": protocol["seen_in_training"] or [],
        }

    (first_name, first), *others = results.items()
    for name, result in others:
        for facet, value in facets(result).items():
            if value != facets(first)[facet]:
                raise UserError(
                    f"{first_name} and {name} differ in their {facet}, so they cannot be ranked "
                    "together. Compare results of one protocol."
                )


def comparison_table(results: dict[str, Result], region: str) -> Sheet:
    """Ranked by F1, with each result's paired difference from the first one given."""
    require_one_protocol(results)
    draws = {name: resampled(result.tallies)[region] for name, result in results.items()}
    first = next(iter(results))
    rows = []
    for name in sorted(results, key=lambda name: -results[name].record[region]["f1"]):
        record = results[name].record
        row = [name, {True: "on", False: "off", None: "unknown"}[record["protocol"].get("flips")]]
        for key in COMPARED:
            change = record[region][key] - results[first].record[region][key]
            ends = interval(draws[name][key] - draws[first][key]) if record["intervals"] else None
            if key == "auc_roc" and record["protocol"].get("masks_only"):
                row += [""] * 3
            elif name == first or (
                key == "auc_roc" and results[first].record["protocol"].get("masks_only")
            ):
                row += [number(record[region][key]), "", ""]
            else:
                row += [number(record[region][key]), number(change), span(ends)]
        rows.append(row)
    header = [cell for key in COMPARED for cell in (TITLES[key], "Difference", "95% interval")]
    protocol = results[first].record["protocol"]
    notes = [
        data_note(protocol),
        f"Region: {region}. Differences are from {first}, paired by subject.",
    ]
    return Sheet(["Measured", "Flips", *header], rows, [*notes, *filter(None, [caveat(protocol)])])


def published(dataset: str) -> list[dict[str, str]]:
    entries = csv.DictReader(PUBLISHED.read_text("utf-8").splitlines())
    return [entry for entry in entries if entry["dataset"] == dataset]


def published_table(dataset: str) -> Sheet:
    keys = ("method", "split", "region", *COMPARED, "source")
    rows = [[entry[key] for key in keys] for entry in published(dataset)]
    header = ["Published", "Split", "Region", *(TITLES[key] for key in COMPARED), "Source"]
    return Sheet(
        header, rows, ["Figures as their sources print them: not measured, and not ranked."]
    )
