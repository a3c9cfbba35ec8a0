"""Weights as a user names them, with their options: what `test`, `predict` and `load` open."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from retinaseg.cas.predictor import DEFAULT_FORM, Form, form_of, in_form
from retinaseg.data.layouts import short_name
from retinaseg.errors import UserError
from retinaseg.inference.engine import Engine
from retinaseg.inference.integers import Ranges
from retinaseg.inference.predictor import Predictor
from retinaseg.inference.settings import FROM_AN_OPTION
from retinaseg.networks.own import name_network
from retinaseg.weights import locate
from retinaseg.weights.checkpoint import Weights, load_weights

SHARED = "shared"


@dataclass(frozen=True)
class Model:
    path: Path
    weights: Weights
    form: Form | None
    style: str | None = None
    only_screens: bool = False

    @classmethod
    def open(cls, source: str | os.PathLike[str], network: str | type | None = None) -> Model:
        """`network` is the class of a user's own."""
        if network:
            name_network(network)
        weights = load_weights(source)
        return cls(locate(source), weights, form_of(weights.network, None))

    def chosen(
        self,
        threshold: float | None = None,
        flips: bool | None = None,
        form: Form | None = None,
        style: str | None = None,
    ) -> Model:
        weights, style = self.weights.overridden(threshold, flips), _style_of(self.weights, style)
        if style:
            weights = replace(weights, network=weights.network.in_style(style))
        return Model(self.path, weights, form_of(weights.network, form), style)

    @property
    def ranges(self) -> Ranges | None:
        """For int8. Rounding biases a grade by a few percent, which only screening can bear."""
        has_grades = any(target.kind == "grade" for target in self.weights.targets)
        return None if has_grades and not self.only_screens else self.weights.ranges

    def predictor(self, engine: Engine) -> Predictor:
        weights = self.weights
        if self.form:
            return in_form(weights, self.form, engine)
        return Predictor(weights.network, weights.targets, weights.settings, engine, self.ranges)

    def choices(self) -> dict[str, Any]:
        """What options can change about the results of one file of weights."""
        settings = self.weights.settings
        form = {"form": self.form} if self.form not in (None, DEFAULT_FORM) else {}
        style = {"style": self.style} if self.style else {}
        return {"threshold": settings.threshold, "flips": settings.flips} | form | style

    def settings_with_sources(self) -> dict[str, dict[str, Any]]:
        source = "the default" if self.form == DEFAULT_FORM else FROM_AN_OPTION
        form = {"form": {"value": self.form, "source": source}} if self.form else {}
        style = {"style": {"value": self.style, "source": FROM_AN_OPTION}} if self.style else {}
        return self.weights.settings.with_sources() | form | style


def _style_of(weights: Weights, asked: str | None) -> str | None:
    styles = {name.lower(): name for name in weights.network.styles}
    if asked is None or asked.lower() == SHARED:
        return None
    name = short_name(asked)
    if name not in styles:
        raise UserError(
            f"These weights have no style '{asked}'. "
            f"Choose {', '.join([SHARED, *styles.values()])}."
        )
    return styles[name]
