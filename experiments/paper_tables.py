"""The papers' claims beside our results."""

import numpy as np

from experiments.claims import CAS_CLAIMS, DNET_CLAIMS, DNET_PAPER, NOT_TESTED, Gap, seed_noise
from experiments.plan import ABLATION_SEEDS, VARIANTS
from experiments.provenance import Result
from experiments.tables import HEADLINE, NAMES, duration, flips, gap_cells, headline, load, table
from retinaseg.evaluation.comparison import published
from retinaseg.evaluation.tables import TITLES, number

COLUMNS = ("f1", "sensitivity", "specificity", "accuracy", "auc_roc")
SCORES = [TITLES[key] for key in COLUMNS]


def _seeds(variant: str, tested: str) -> list[Result]:
    results = load("dnet-ablation")
    return [results[f"{variant}_seed_{seed}_on_{tested}"] for seed in ABLATION_SEEDS]


def _noise(tested: str) -> float:
    return seed_noise([[each["frame"]["f1"] for each in _seeds(v, tested)] for v in VARIANTS])


def _ablation_gap(better: str, worse: str, tested: str) -> Gap:
    return Gap.between(_seeds(better, tested), _seeds(worse, tested), "frame")


def _cas(dataset: str) -> tuple[Result, Result]:
    """The routed U-Nets, and their pretrained parent."""
    if dataset == "drive":
        return load("records")["cas-drive"], load("records")["cas-drive_pretrained"]
    return load("cas-tables")[f"{dataset}_fast"], load("cas-tables")[f"{dataset}_pretrained"]


def _against(result: Result, f1: float, auc: float) -> str:
    ours = result["frame"]
    short = [
        name for name, gap in (("F1", ours["f1"] - f1), ("AUC", ours["auc_roc"] - auc)) if gap < 0
    ]
    verdict = f"below in {' and '.join(short)}" if short else "above"
    # On these datasets, the frame's F1 and the FOV's differ by under 0.001.
    low, high = result["f1_interval"]
    return verdict + "; F1 within our interval" * (low < f1 < high)


def verdicts() -> str:
    rows = []
    for dataset, result in load("dnet-tables").items():
        paper = next(each for each in published(dataset) if each["method"] == "D-Net")
        f1, auc = float(paper["f1"]), float(paper["auc_roc"])
        ours = " / ".join(number(result["frame"][key]) for key in ("f1", "auc_roc"))
        title = f"D-Net on {NAMES[dataset]}: frame F1 / AUC"
        rows.append([title, f"{f1:.4f} / {auc:.4f}", ours, _against(result, f1, auc)])
    for claim, better, worse in DNET_CLAIMS:
        gap, claimed = (
            _ablation_gap(better, worse, "drive"),
            DNET_PAPER[better][0] - DNET_PAPER[worse][0],
        )
        verdict = gap.verdict(_noise("drive"), claimed)
        rows.append([f"D-Net: {claim}, in F1", f"{claimed:+.4f}", f"{gap.value:+.4f}", verdict])
    rows.append(["D-Net: these rates beat other dilations and MSIF rates", "yes", "", NOT_TESTED])
    for dataset in ("drive", "stare", "chase"):
        routed, single = _cas(dataset)
        gap = Gap.between([routed], [single], "fov")
        ours = f"{number(routed['fov']['f1'])} against {number(single['fov']['f1'])}"
        title = f"CAS on {NAMES[dataset]}: FOV F1 beats one U-Net's"
        paper = "yes" if dataset == "drive" else "not run"
        rows.append([title, paper, ours, gap.verdict(_noise("drive"))])
    rows.append(["CAS: three classes beat two and four", "yes", "", NOT_TESTED])
    return table(["claim", "the paper", "ours", "verdict"], rows)


def dnet_measured() -> str:
    rows = (
        [
            NAMES[name],
            r["protocol"]["split"],
            flips(r),
            *(r["frame"][k] for k in COLUMNS),
            duration(r),
        ]
        for name, r in load("dnet-tables").items()
    )
    return table(["measured", "split", "flips", *SCORES, "`fit`"], rows)


def dnet_published() -> str:
    rows = (
        [NAMES[name], *(each[key] for key in ("method", "region", *COLUMNS, "source"))]
        for name in load("dnet-tables")
        for each in published(name)
    )
    return table(["published", "method", "region", *SCORES, "source"], rows)


def variants() -> str:
    rows = []
    for name in VARIANTS:
        dilations, _, rates = name.partition("_msif_")
        for own, other in zip(_seeds(name, "drive"), _seeds(name, "stare"), strict=True):
            network = [f"({','.join(dilations)})", rates.replace("_", "/") or "none"]
            curve = ", ".join(f"{value:.3f}" for value in own["training"]["val_f1"][-4:])
            scores = [each["frame"][key] for each in (own, other) for key in ("f1", "auc_roc")]
            rows.append([*network, own["training"]["seed"], curve, *scores])
    header = ["dilations", "MSIF", "seed", "validation F1, last four epochs"]
    return table([*header, "DRIVE F1", "AUC", "STARE F1", "AUC"], rows)


def dnet_claims() -> str:
    rows = (
        [claim, NAMES[tested], *gap_cells(gap), _noise(tested), gap.verdict(_noise(tested))]
        for tested in ("drive", "stare")
        for claim, better, worse in DNET_CLAIMS
        for gap in [_ablation_gap(better, worse, tested)]
    )
    return table(
        ["is there any gap?", "scored on", "gap", "95% interval", "noise", "verdict"], rows
    )


def cas_measured() -> str:
    rows = (
        [NAMES[dataset], result["protocol"]["form"], *headline(result), duration(result)]
        for dataset in ("stare", "chase")
        for result in _cas(dataset)
    )
    return table(["measured", "form", *HEADLINE, "`fit`"], rows)


def cas_claims() -> str:
    results = load("cas-classes")
    rows = (
        [claim, *gap_cells(Gap.between([results[one]], [results[other]], "fov"))]
        for claim, one, other in CAS_CLAIMS
    )
    return table(["claim", "gap in FOV F1", "95% interval"], rows)


def paper_recipes() -> str:
    rows = []
    for name, result in load("paper-recipes").items():
        losses = np.array(result["training"]["loss"])
        if name == "cas":
            losses = losses[np.array(result["training"]["stage"]) == 1]
        course = " → ".join(f"{value:.4g}" for value in losses[[0, len(losses) // 2, -1]])
        rows.append([f"`{name}_paper`", duration(result), course, *headline(result)])
    return table(["config", "`fit`", "loss: first, middle and last epoch", *HEADLINE], rows)


TABLES = (
    *(verdicts, dnet_measured, dnet_published, variants, dnet_claims),
    *(cas_measured, cas_claims, paper_recipes),
)
