"""What each experiment trains and scores."""

from dataclasses import dataclass
from pathlib import Path

CONFIGS = Path("experiments/configs")
DATASETS = ("drive", "stare", "chase", "hrf")
SEEDS = (0, 1, 2)
RATES = ("3_5_7", "3_6_8", "3_6_12")
VARIANTS = ["111", "123", "124", *(f"{d}_msif_{rates}" for d in ("123", "124") for rates in RATES)]
WHOLE_DNET = VARIANTS[-1]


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
    """Shipped weights, and the run that they were exported from."""

    name: str
    run: Run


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


def _variant(name: str, seed: int = 0) -> Entry:
    return Entry(Run(("dnet_drive", "dnet_large_crops", f"dnet_{name}"), seed))


def _dnet(dataset: str) -> Run:
    return Run(("dnet_drive", "dnet_short") if dataset == "drive" else (f"dnet_{dataset}",))


def _shipped(name: str, *options: str) -> Entry:
    config = "compact_default" if name == "default" else name.replace("-", "_")
    return Entry(Shipped(name, Run((config,))), options)


EXPERIMENTS: dict[str, dict[str, Entry]] = {
    "dnet-ablation": {name: _variant(name) for name in VARIANTS}
    | {f"{WHOLE_DNET}_seed_{seed}": _variant(WHOLE_DNET, seed) for seed in SEEDS[1:]},
    "dnet-tables": {name: Entry(_dnet(name), keeps_curves=True) for name in DATASETS[:3]},
    "cas-tables": {
        f"{name}_{form}": Entry(Run((f"cas_{name}",)), (f"--form={form}",))
        for name in ("stare", "chase")
        for form in ("fast", "pretrained")
    },
    "cas-classes": {
        str(classes): Entry(Run(("cas_drive", "cas_short", f"cas_{classes}")))
        for classes in range(1, 5)
    },
    "cross-dataset": {
        f"{trained}_on_{tested}": Entry(
            _dnet(trained), (f"--data.dataset={tested}",) * (tested != trained)
        )
        for trained in DATASETS
        for tested in DATASETS
    },
    "records": {
        "compact-drive": _shipped("compact-drive"),
        "compact-drive_one_pass": _shipped("compact-drive", "--flips=false"),
        "dnet-drive": _shipped("dnet-drive"),
        "cas-drive": _shipped("cas-drive"),
        "cas-drive_pretrained": _shipped("cas-drive", "--form=pretrained"),
        "default": _shipped("default"),
    }
    | {f"quick_{seed}": Entry(Run(("compact_quick",), seed)) for seed in SEEDS}
    | {name: Entry(Run((f"compact_{name}",))) for name in DATASETS[1:]},
    "left-out": {name: Entry(Run(("compact_default", f"without_{name}"))) for name in DATASETS[1:]},
    "peer": {
        name: Entry(PeerMaps(f"lwnet/{name}"), (f"--dataset={name}", "--threshold=0.4196"))
        for name in DATASETS
    },
}
