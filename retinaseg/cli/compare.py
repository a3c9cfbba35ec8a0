"""`retinaseg compare`."""

from argparse import ArgumentParser
from pathlib import Path

from retinaseg.errors import UserError


def run(arguments: list[str]) -> int:
    parser = ArgumentParser("retinaseg compare", description="Compare results of one protocol.")
    add = parser.add_argument
    add("results", nargs="+", type=Path, help="folders that test, score or crossval wrote")
    add("--names", nargs="+", help="a name for each; by default its path")
    add("--region", choices=("fov", "frame"), default="fov", help="of the table")
    add("--out", default="comparison", help="the folder for the tables and the plot")
    add("--overwrite", action="store_true", help="replace a comparison that is there")
    options = parser.parse_args(arguments)
    names = options.names or [str(path) for path in options.results]
    if not 1 < len(options.results) == len(names) == len(set(names)):
        raise UserError("Give two or more results, each with a name of its own.")
    from retinaseg.cli.console import say
    from retinaseg.cli.results import results_folder, show
    from retinaseg.evaluation.comparison import comparison_table, published_table
    from retinaseg.evaluation.plots import draw_curves
    from retinaseg.evaluation.record import Result
    from retinaseg.evaluation.tables import write_table
    from retinaseg.evaluation.tally import pooled

    folder = results_folder(options.out, options.overwrite, "comparison.csv")
    results = dict(zip(names, map(Result.load, options.results), strict=True))
    protocol = results[names[0]].record["protocol"]
    sheets = {
        "comparison": comparison_table(results, options.region),
        "published": published_table(protocol["dataset"]),
    }
    for name, sheet in sheets.items():
        if sheet.rows:
            show(sheet)
            write_table(folder / name, sheet)
    sums = {name: pooled(result.tallies) for name, result in results.items()}
    draw_curves(folder / "comparison.png", sums, protocol)
    say(f"Written to {folder}")
    return 0
