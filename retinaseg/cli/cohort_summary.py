"""The closing lines of `predict` and `measure`."""

from collections import Counter
from collections.abc import Mapping

from retinaseg.cli.console import complain, say
from retinaseg.cohort.summaries import Summary

MOST_COMPLAINTS = 10


def tell(summary: Summary, done: str, others: Mapping[str, int]) -> int:
    """`done` is the word for the work, and `others` counts what had none. Returns the status."""
    say(f"Results: {summary.table}")
    if summary.report:
        say(f"Report: {summary.report}")
    undone = [record for record in summary.records if record.status != "ok"]
    for record in undone[:MOST_COMPLAINTS]:
        complain(f"{record.image}: {record.status}: {record.reason}")
    counts = Counter(
        "skipped" if each.status == "ok" and each.image not in summary.processed else each.status
        for each in summary.records
    )
    notes = {**others, "rows are kept from earlier inputs": summary.earlier_rows}
    images = len(summary.records)
    say(
        f"{images} image{'s' * (images != 1)}: {counts['ok']} {done}, "
        f"{counts['skipped']} skipped as already done, {counts['rejected']} rejected, "
        f"{counts['failed']} failed"
        + "".join(f"; {count} {note}" for note, count in notes.items() if count)
        + "."
    )
    return int(bool(undone))
