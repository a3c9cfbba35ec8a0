"""The weights that work on a photograph together: the user's choice, and those for its anatomy."""

import os
import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from retinaseg.errors import UserError
from retinaseg.inference.engine import Engine
from retinaseg.inference.findings import Findings
from retinaseg.inference.predictor import Predictor
from retinaseg.model import Model
from retinaseg.targets import ARTERY_VEIN, DISC, PICTURE, VESSELS, Target

ANATOMY = ("artery-vein", "landmarks", "quality")
Source = str | os.PathLike[str]


@dataclass(frozen=True)
class Team:
    """Each target is found by the first of `models` that has it. The first is the main one."""

    models: tuple[Model, ...]
    # What `test` scores: the weights named for the anatomy, else the main ones.
    named: Model

    @classmethod
    def open(cls, source: Source, anatomy: Iterable[Source] = (), **options: Any) -> Team:
        """`options` are `network`, and those of `Model.chosen` for the main weights."""
        anatomy = [anatomy] if isinstance(anatomy, str | os.PathLike) else anatomy
        main, own = Model.open(source, network=options.pop("network", None)), []
        if ARTERY_VEIN in main.weights.targets and VESSELS not in main.weights.targets:
            # Such weights name the pixels of a mask, so the default's stands in.
            main, own = Model.open("default"), [main]
        main, own = main.chosen(**options), [*own, *map(Model.open, anatomy)]
        if VESSELS in main.weights.targets:
            return cls((main, *own, *map(_shipped, ANATOMY)), [*own, main][0])
        if own:
            raise UserError(f"{source} finds no vessels, so it cannot go with --anatomy.")
        return cls((main,), main)

    @property
    def main(self) -> Model:
        return self.models[0]

    @cached_property
    def finders(self) -> dict[str, tuple[Target, Model]]:
        finders: dict[str, tuple[Target, Model]] = {}
        for model in self.models:
            for target in model.weights.targets:
                known = finders.setdefault(target.name, (target, model))[0]
                if known != target:
                    raise UserError(
                        f"retinaseg has a target '{target.name}' of another kind. Rename yours."
                    )
        if PICTURE.name in finders and (model := finders[PICTURE.name][1]) is not self.main:
            # Every photograph is screened, even for its mask alone, so that takes one pass.
            finders[PICTURE.name] = PICTURE, replace(model.chosen(flips=False), only_screens=True)
        return finders

    @property
    def targets(self) -> list[Target]:
        return [target for target, _ in self.finders.values()]

    def needed_for(self, names: Collection[str]) -> list[Model]:
        """In the order in which they run."""
        wanted = _with_inputs(names)
        return [*{id(m): m for name, (_, m) in self.finders.items() if name in wanted}.values()]


def _with_inputs(names: Collection[str]) -> set[str]:
    """Arteries and veins are named in the vessel mask."""
    return {*names, *[VESSELS.name] * (ARTERY_VEIN.name in names)}


@cache
def _shipped(name: str) -> Model:
    return Model.open(name)


class Finder:
    """A team on an engine. A network is readied, and run, only when its findings are asked for."""

    def __init__(self, team: Team, engine: Engine) -> None:
        self.team, self.engine = team, engine
        self._predictors: dict[int, Predictor] = {}
        self._lock = threading.Lock()

    def predictor(self, model: Model) -> Predictor:
        with self._lock:
            if id(model) not in self._predictors:
                self._predictors[id(model)] = model.predictor(self.engine)
        return self._predictors[id(model)]

    def add(self, batch: Sequence[tuple[Findings, Collection[str]]]) -> None:
        """Give each photograph the findings that are named beside it, unless it has them."""
        lacking = [(each, _with_inputs(names) - {*each.found}) for each, names in batch]
        for model in self.team.needed_for(self.team.finders):
            own = {name for name, (_, finder) in self.team.finders.items() if finder is model}
            if waiting := [each for each, names in lacking if names & own]:
                predictor = self.predictor(model)
                prepared = [each.prepared(predictor.settings) for each in waiting]
                for each, found in zip(waiting, predictor.run(prepared), strict=True):
                    _adopt(each, {name: found[name] for name in found if name in own})


def _adopt(findings: Findings, found: dict[str, Any]) -> None:
    """A network's raw maps become anatomy."""
    for name in sorted(found.keys() - findings.found.keys(), key=ARTERY_VEIN.name.__eq__):
        finding = found[name]
        # Imported here: masks alone need not wait for SciPy and scikit-image.
        if name == DISC.name and hasattr(finding, "threshold"):
            from retinaseg.anatomy.disc import one_disc

            finding = one_disc(finding)
        elif name == ARTERY_VEIN.name and VESSELS.name in findings.found:
            from retinaseg.anatomy.naming import name_vessels

            finding = name_vessels(findings[VESSELS.name].mask, finding)
        findings.found[name] = finding
