"""Further public datasets, as the general reader of folders and sheets takes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from retinaseg.data.label_tables import Coding

CLARITIES = {"1": "poor", "4": "poor", "6": "fair", "8": "fair", "10": "fair"}


@dataclass(frozen=True)
class Preset:
    """`photographs` names the dataset beside it whose images this one labels, and how it splits."""

    folder: str
    photographs: str | None = None
    sheets: tuple[str, ...] = ()
    codings: Mapping[str, Coding] = field(default_factory=dict)
    split: str | None = None


PRESETS = {
    "rite": Preset("RITE", "drive"),
    "hrf-av": Preset("HRF-AV", "hrf"),
    "idrid": Preset(
        "IDRiD",
        sheets=("centres.csv", "same_photograph.csv"),
        codings={"disc_centre": Coding("disc")},
    ),
    "fives": Preset("FIVES"),
    "drishti": Preset("Drishti-GS"),
    "deepdrid": Preset(
        "DeepDRiD",
        sheets=("quality.csv",),
        codings={
            "overall": Coding("good", {"0": "bad", "1": "good"}),
            "clarity": Coding("clarity", CLARITIES),
        },
        split="first:240",
    ),
}
