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
    from retinaseg.cli.scorecards import results_folder, show
    from retinaseg.evaluation.comparison import comparison_table, published_table
    from retinaseg.evaluation.plots import draw_curves
    from retinaseg.evaluation.scorecard import Scorecard
    from retinaseg.evaluation.table_files import table_names, write_formats

    written = [*table_names("comparison", "published"), "comparison.png"]
    folder = results_folder(options.out, options.overwrite, written)
    results = dict(zip(names, map(Scorecard.load, options.results), strict=True))
    protocol = results[names[0]].metrics["protocol"]
    tables = {
        "comparison": comparison_table(results, options.region),
        "published": published_table(protocol["dataset"]),
    }
    for name, table in tables.items():
        if table.rows:
            show(table)
            write_formats(folder / name, table)
    sums = {name: result.sums() for name, result in results.items()}
    draw_curves(folder / "comparison.png", sums, protocol)
    say(f"Written to {folder}")
    return 0
