"""Several results of one protocol side by side, and published figures apart from them."""

import csv
from pathlib import Path

from retinaseg.errors import UserError
from retinaseg.evaluation.bootstrap import interval, resampled
from retinaseg.evaluation.scorecard import Scorecard
from retinaseg.evaluation.tables import TITLES, ScoreTable, caveat, data_note, number, span
from retinaseg.evaluation.tally import Place, Region
from retinaseg.targets import VESSELS

PUBLISHED = Path(__file__).with_name("published.csv")
COMPARED = ("f1", "auc_roc")


def require_one_protocol(results: dict[str, Scorecard]) -> None:
    def facets(result: Scorecard) -> dict[str, object]:
        protocol = result.metrics["protocol"]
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


def comparison_table(results: dict[str, Scorecard], region: Region) -> ScoreTable:
    """Ranked by F1, with each result's paired difference from the first one given."""
    for name, result in results.items():
        if "fov" not in result.metrics:
            raise UserError(f"{name} holds no scores of vessels, which are what is compared.")
    require_one_protocol(results)
    draws = {
        name: resampled(result.tallies, Place(VESSELS, region)) for name, result in results.items()
    }
    first = next(iter(results))
    rows = []
    for name in sorted(results, key=lambda name: -results[name].metrics[region]["f1"]):
        metrics = results[name].metrics
        row = [name, {True: "on", False: "off", None: "unknown"}[metrics["protocol"].get("flips")]]
        for key in COMPARED:
            change = metrics[region][key] - results[first].metrics[region][key]
            ends = interval(draws[name][key] - draws[first][key]) if metrics["intervals"] else None
            if key == "auc_roc" and metrics["protocol"].get("masks_only"):
                row += [""] * 3
            elif name == first or (
                key == "auc_roc" and results[first].metrics["protocol"].get("masks_only")
            ):
                row += [number(metrics[region][key]), "", ""]
            else:
                row += [number(metrics[region][key]), number(change), span(ends)]
        rows.append(row)
    header = [cell for key in COMPARED for cell in (TITLES[key], "Difference", "95% interval")]
    protocol = results[first].metrics["protocol"]
    notes = [
        data_note(protocol),
        f"Region: {region}. Differences are from {first}, paired by subject.",
    ]
    return ScoreTable(
        ["Measured", "Flips", *header], rows, [*notes, *filter(None, [caveat(protocol)])]
    )


def published(dataset: str) -> list[dict[str, str]]:
    entries = csv.DictReader(PUBLISHED.read_text("utf-8").splitlines())
    return [entry for entry in entries if entry["dataset"] == dataset]


def published_table(dataset: str) -> ScoreTable:
    keys = ("method", "split", "region", *COMPARED, "source")
    rows = [[entry[key] for key in keys] for entry in published(dataset)]
    header = ["Published", "Split", "Region", *(TITLES[key] for key in COMPARED), "Source"]
    return ScoreTable(
        header, rows, ["Figures as their sources print them: not measured, and not ranked."]
    )
