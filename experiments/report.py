"""Write the manual's pages of figures from their templates and the result files."""

from collections import defaultdict
from pathlib import Path
from string import Template

from experiments import anatomy_tables, paper_tables
from experiments.claims import Gap
from experiments.plan import DATASETS, EXPERIMENTS, SEEDS
from experiments.provenance import RESULTS, read_json
from experiments.tables import HEADLINE, NAMES, duration, flips, gap_cells, headline, load, table
from retinaseg.evaluation.tables import TITLES
from retinaseg.measures.catalogue import manual_table

PAGES = ("results", "measures")


def drive() -> str:
    records = load("records")
    rows = {
        "`compact-drive`": records["compact-drive"],
        "`compact-drive`, one pass": records["compact-drive_one_pass"],
        "`dnet-drive`": load("dnet-tables")["drive"],
        "`cas-drive`, fast form": records["cas-drive"],
        "`cas-drive`, published form": records["cas-drive_published"],
        "`cas-drive`, its pretrained U-Net alone": records["cas-drive_pretrained"],
        "`default`, `--style drive`": records["default_drive_style"],
        "`default`, shared layer": records["default"],
        "Little W-Net, its own weights": load("peer")["drive"],
    }
    second = records["default"]["second_observer"]
    lines = [[name, flips(result), *headline(result)] for name, result in rows.items()]
    lines.append(["second observer", "", second["fov"]["f1"], "", "", second["frame"]["f1"], ""])
    return table(["measured", "flips", *HEADLINE], lines)


def against_the_peer() -> str:
    records, peer = (
        load("records") | {"dnet-drive": load("dnet-tables")["drive"]},
        load("peer")["drive"],
    )
    names = ("compact-drive", "dnet-drive", "cas-drive")
    gaps = {name: Gap.between([records[name]], [peer], "fov") for name in names}
    rows = ([f"`{name}`", *gap_cells(gap)] for name, gap in gaps.items())
    return table(["FOV F1, less Little W-Net's", "gap", "95% interval"], rows)


def compact() -> str:
    records = load("records")
    rows = {f"`compact_quick`, seed {seed}": records[f"quick_{seed}"] for seed in SEEDS}
    rows |= {f"`compact_{name}`": records[name] for name in DATASETS[1:]}
    return table(
        ["config", "split", "flips", *HEADLINE, "`fit`"],
        (
            [name, result["protocol"]["split"], flips(result), *headline(result), duration(result)]
            for name, result in rows.items()
        ),
    )


def left_out() -> str:
    peer, keys = (
        load("peer"),
        ("mean_dice", "cl_dice", "connectivity_error", "auc_pr", "sensitivity_thin"),
    )
    rows = [
        [
            NAMES[name],
            f"`without_{name}`",
            *map(ours["fov"].get, keys),
            peer[name]["fov"]["mean_dice"],
        ]
        for name, ours in load("left-out").items()
    ]
    rows.append(
        ["FIVES", "`default`", *map(load("records")["default_on_fives"]["fov"].get, keys), ""]
    )
    header = [
        "never trained on",
        "weights",
        *map(TITLES.get, keys),
        "Dice of Little W-Net's DRIVE weights",
    ]
    return table(header, rows)


def cross_dataset() -> str:
    results = load("cross-dataset")
    rows = (
        [NAMES[trained], *(results[f"{trained}_on_{tested}"]["fov"]["f1"] for tested in DATASETS)]
        for trained in DATASETS
    )
    return table(["trained on", *(f"tested on {name}" for name in NAMES.values())], rows)


def robustness() -> dict[str, str]:
    result = read_json(RESULTS / "robustness.json")
    return {
        "robustness": table(["copy", "FOV F1"], result["f1"].items()),
        "spearman": f"{result['spearman']:.2f}",
    }


def origins() -> str:
    rows = []
    for experiment in EXPERIMENTS:
        facts = defaultdict(set)
        for result in load(experiment).values():
            training = result["training"] or {}
            facts["trained"].add(training.get("commit") or training.get("shipped_in", ""))
            facts["scored"].add(result["scoring"]["commit"])
            facts["hardware"] |= {
                each.get("hardware", "") for each in (training, result["scoring"])
            }
        rows.append([f"`{experiment}`", *("; ".join(sorted(f - {""})) for f in facts.values())])
    return table(["`make`", "trained or shipped at", "scored at", "hardware"], rows)


def pages() -> dict[Path, str]:
    own = (drive, against_the_peer, compact, left_out, cross_dataset, origins, manual_table)
    tables = (*own, *paper_tables.TABLES, *anatomy_tables.TABLES)
    parts = {make.__name__: make() for make in tables} | robustness()
    templates = {name: Path(f"experiments/{name}.template.md").read_text("utf-8") for name in PAGES}
    return {Path(f"docs/{n}.md"): Template(text).substitute(parts) for n, text in templates.items()}


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, "utf-8")
