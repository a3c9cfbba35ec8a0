"""Write docs/results.md from its template and the result files."""

from collections import defaultdict
from pathlib import Path
from string import Template

from experiments import paper_tables
from experiments.claims import Gap
from experiments.plan import DATASETS, EXPERIMENTS, SEEDS
from experiments.provenance import RESULTS, read_json
from experiments.tables import HEADLINE, NAMES, duration, flips, gap_cells, headline, load, table

PAGE = Path("docs/results.md")
TEMPLATE = Path("experiments/results.template.md")


def drive() -> str:
    records = load("records")
    rows = {
        "`compact-drive`": records["compact-drive"],
        "`compact-drive`, one pass": records["compact-drive_one_pass"],
        "`dnet-drive`": load("dnet-tables")["drive"],
        "`cas-drive`, fast form": records["cas-drive"],
        "`cas-drive`, published form": records["cas-drive_published"],
        "`cas-drive`, its pretrained U-Net alone": records["cas-drive_pretrained"],
        "`default`": records["default"],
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
    names = ("compact-drive", "dnet-drive", "cas-drive", "default")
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
    peer = load("peer")
    rows = (
        [NAMES[name], f"`without_{name}`", *(r["fov"]["mean_dice"] for r in (ours, peer[name]))]
        for name, ours in load("left-out").items()
    )
    return table(["left out", "config", "Dice", "Little W-Net's DRIVE weights"], rows)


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


def page() -> str:
    tables = (
        drive,
        against_the_peer,
        compact,
        left_out,
        cross_dataset,
        origins,
        *paper_tables.TABLES,
    )
    parts = {make.__name__: make() for make in tables}
    parts |= robustness()
    return Template(TEMPLATE.read_text("utf-8")).substitute(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
