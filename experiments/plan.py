"""What each experiment trains and scores."""

from dataclasses import dataclass, field
from pathlib import Path

CONFIGS = Path("experiments/configs")
DATASETS = ("drive", "stare", "chase", "hrf")
SEEDS = (0, 1, 2)
# The three networks that carry D-Net's claim: plain, dilated, and whole.
VARIANTS = ("111", "124", "124_msif_3_6_12")
ABLATION_SEEDS = (0, 1)


@dataclass(frozen=True)
class Run:
    """Weights that `fit` makes from configs, each packaged or in CONFIGS, laid over each other."""

    configs: tuple[str, ...]
    seed: int = 0

    @property
    def files(self) -> list[str]:
        paths = (CONFIGS / f"{name}.yaml" for name in self.configs)
        return [path.as_posix() if path.exists() else path.name for path in paths]


@dataclass(frozen=True)
class Shipped:
    """Shipped weights, and the run that they were exported from.

    `sources` says where those settings came from that were not fixed before training.
    """

    name: str
    run: Run
    sources: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class PeerMaps:
    """Another tool's probability maps, which the user puts in the work folder's maps/."""

    folder: str


@dataclass(frozen=True)
class Entry:
    """One result: `options` go to `test`, or for maps to `score`."""

    source: Run | Shipped | PeerMaps
    options: tuple[str, ...] = ()
    keeps_curves: bool = False


def _dnet(dataset: str) -> Run:
    return Run(("dnet_drive", "dnet_short") if dataset == "drive" else (f"dnet_{dataset}",))


def _shipped(name: str, *options: str, keeps_curves: bool = False) -> Entry:
    config, sources = name.replace("-", "_"), {"fov_diameter": "the training images' range"}
    if name == "default":
        config, sources = "compact_default", {}
    return Entry(Shipped(name, Run((config,)), sources), options, keeps_curves)


EXPERIMENTS: dict[str, dict[str, Entry]] = {
    "dnet-tables": {"drive": _shipped("dnet-drive", keeps_curves=True)}
    | {name: Entry(_dnet(name), keeps_curves=True) for name in ("stare", "chase")},
    "dnet-ablation": {
        f"{name}_seed_{seed}_on_{tested}": Entry(
            Run(("dnet_drive", "dnet_large_crops", f"dnet_{name}"), seed),
            (f"--data.dataset={tested}",) * (tested != "drive"),
        )
        for tested in ("drive", "stare")
        for name in VARIANTS
        for seed in ABLATION_SEEDS
    },
    "paper-recipes": {
        name: Entry(Run((f"{name}_drive", f"{name}_paper", f"{name}_ten_minutes")))
        for name in ("dnet", "cas")
    },
    "cas-tables": {
        f"{name}_{form}": Entry(
            Run((f"cas_{name}",)), (f"--form={form}", *["--threshold=0.32"] * (name == "stare"))
        )
        for name in ("stare", "chase")
        for form in ("fast", "pretrained")
    },
    "cas-classes": {
        str(classes): Entry(Run(("cas_drive", "cas_short", f"cas_{classes}")))
        for classes in range(1, 5)
    },
    "cross-dataset": {
        f"{trained}_on_{tested}": Entry(
            _dnet(trained), ("--flips=false", f"--data.dataset={tested}")
        )
        for trained in DATASETS
        for tested in DATASETS
    },
    "records": {
        "compact-drive": _shipped("compact-drive"),
        "compact-drive_one_pass": _shipped("compact-drive", "--flips=false"),
        "cas-drive": _shipped("cas-drive"),
        "cas-drive_published": _shipped("cas-drive", "--form=published"),
        "cas-drive_pretrained": _shipped("cas-drive", "--form=pretrained"),
        "default": _shipped("default"),
        "default_on_fives": _shipped("default", "--data.dataset=fives"),
        "default_drive_style": _shipped("default", "--style=drive"),
    }
    | {f"quick_{seed}": Entry(Run(("compact_quick",), seed)) for seed in SEEDS}
    | {name: Entry(Run((f"compact_{name}",))) for name in DATASETS[1:]},
    "left-out": {name: Entry(Run(("compact_default", f"without_{name}"))) for name in DATASETS[1:]},
    "peer": {
        name: Entry(PeerMaps(f"lwnet/{name}"), (f"--dataset={name}", "--threshold=0.4196"))
        for name in DATASETS
    },
}
