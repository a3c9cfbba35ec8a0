"""Write docs/results.md from its template and the result files."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from typing import Any

from experiments.claims import CAS_CLAIMS, DNET_CLAIMS, DNET_PAPER, Gap, seed_noise
from experiments.plan import DATASETS, EXPERIMENTS, SEEDS, VARIANTS, WHOLE_DNET
from experiments.provenance import RESULTS, read_json
from retinaseg.evaluation.comparison import published
from retinaseg.evaluation.tables import TITLES, number

PAGE = Path("docs/results.md")
TEMPLATE = Path("experiments/results.template.md")
NAMES = dict(zip(DATASETS, ("DRIVE", "STARE", "CHASE_DB1", "HRF"), strict=True))
HEADLINE = ("FOV F1", "95% interval", "FOV AUC", "frame F1", "frame AUC")
PAPER_COLUMNS = ("f1", "sensitivity", "specificity", "accuracy", "auc_roc")

Result = dict[str, Any]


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


def drive() -> str:
    records = load("records")
    rows = {
        "`compact-drive`": records["compact-drive"],
        "`compact-drive`, one pass": records["compact-drive_one_pass"],
        "`dnet-drive`": records["dnet-drive"],
        "`cas-drive`, fast form": records["cas-drive"],
        "`cas-drive`, its pretrained U-Net alone": records["cas-drive_pretrained"],
        "`default`": records["default"],
        "Little W-Net, its own weights": load("peer")["drive"],
    }
    second = records["default"]["second_observer"]
    lines = [[name, flips(result), *headline(result)] for name, result in rows.items()]
    lines.append(["second observer", "", second["fov"]["f1"], "", "", second["frame"]["f1"], ""])
    return table(["measured", "flips", *HEADLINE], lines)


def against_the_peer() -> str:
    records, peer = load("records"), load("peer")["drive"]
    names = ("compact-drive", "dnet-drive", "cas-drive", "default")
    gaps = {name: Gap.between(records[name], peer, "fov") for name in names}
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


def gap_cells(gap: Gap) -> list[str]:
    return [f"{gap.value:+.4f}", f"{gap.low:+.4f} to {gap.high:+.4f}"]


def dnet_ablation() -> dict[str, str]:
    results = load("dnet-ablation")
    seeds = [result["frame"] for name, result in results.items() if name.startswith(WHOLE_DNET)]
    noise = seed_noise([scores["f1"] for scores in seeds])
    variants = []
    for name, result in results.items():
        variant = name.partition("_seed_")[0]
        dilations, _, rates = variant.partition("_msif_")
        variants.append(
            [
                *(f"({','.join(dilations)})", rates.replace("_", "/") or "none"),
                result["training"]["seed"],
                *(result["frame"][key] for key in PAPER_COLUMNS),
                *(DNET_PAPER[name] if name in VARIANTS else ("", "")),
            ]
        )
    claims = []
    for claim, better, worse in DNET_CLAIMS:
        gap = Gap.between(results[better], results[worse], "frame")
        claimed = DNET_PAPER[better][0] - DNET_PAPER[worse][0]
        claims.append([claim, f"{claimed:+.4f}", *gap_cells(gap), gap.verdict(noise, claimed)])
    scores = [TITLES[key] for key in PAPER_COLUMNS]
    return {
        "noise": number(noise),
        "variants": table(
            ["dilations", "MSIF", "seed", *scores, "paper's F1", "paper's AUC"], variants
        ),
        "dnet_claims": table(["claim", "paper's gap", "ours", "95% interval", "verdict"], claims),
    } | cas_classes(noise)


def cas_classes(noise: float) -> dict[str, str]:
    results = load("cas-classes")
    rows = ([name, *(r["fov"][key] for key in PAPER_COLUMNS)] for name, r in results.items())
    gaps = {c: Gap.between(results[one], results[other], "fov") for c, one, other in CAS_CLAIMS}
    claims = ([claim, *gap_cells(gap), gap.verdict(noise)] for claim, gap in gaps.items())
    return {
        "cas": table(["classes", *(TITLES[key] for key in PAPER_COLUMNS)], rows),
        "cas_claims": table(["claim", "gap in F1", "95% interval", "verdict"], claims),
    }


def dnet_tables() -> dict[str, str]:
    measured, printed = [], []
    for dataset, result in load("dnet-tables").items():
        entries = published(dataset)
        claimed = next(float(each["f1"]) for each in entries if each["method"] == "D-Net")
        # On these datasets, the frame's F1 and the FOV's differ by under 0.001.
        low, high = result["f1_interval"]
        verdict = "held" if claimed < low else "within noise" if claimed < high else "did not hold"
        scores = (result["frame"][key] for key in PAPER_COLUMNS)
        measured.append([NAMES[dataset], result["protocol"]["split"], *scores, verdict])
        for each in entries:
            cells = (each[key] for key in ("method", "region", *PAPER_COLUMNS, "source"))
            printed.append([NAMES[dataset], *cells])
    scores = [TITLES[key] for key in PAPER_COLUMNS]
    return {
        "dnet_measured": table(["measured", "split", *scores, "the paper's F1"], measured),
        "dnet_published": table(["published", "method", "region", *scores, "source"], printed),
    }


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
    tables = (drive, against_the_peer, compact, left_out, cross_dataset, origins)
    parts = {make.__name__: make() for make in tables}
    parts |= dnet_ablation() | dnet_tables() | robustness()
    return Template(TEMPLATE.read_text("utf-8")).substitute(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
