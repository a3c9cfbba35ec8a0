"""The public datasets: how their files are named, how they are split, and where to get them."""

from collections.abc import Mapping
from dataclasses import dataclass

from retinaseg.data.presets import PRESETS
from retinaseg.errors import UserError


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Layout:
    """A dataset, described.

    Args:
        folder: Its folder's name under `$RETINASEG_DATA` or `./data`.
        patterns: For each kind of file, a regular expression for its lower-case
            name, less any `.gz`. The group is the image's id.
        ids: Every image, in order.
        splits: The training ids of each named split; the others are its test images.
            The first split is the default.
        page: Where people get it.
        archives: Public downloads.
        subject_length: If eyes come in pairs, how much of an id names the person.
    """

    folder: str
    patterns: Mapping[str, str]
    ids: tuple[str, ...]
    splits: Mapping[str, tuple[str, ...]]
    page: str
    archives: tuple[Archive, ...] = ()
    subject_length: int | None = None


_DRIVE = tuple(f"{number:02}" for number in range(1, 41))
_STARE = tuple(
    f"im{number:04}"
    for number in (
        *range(1, 6),
        44,
        77,
        81,
        82,
        139,
        162,
        163,
        235,
        236,
        239,
        240,
        255,
        291,
        319,
        324,
    )
)
_CHASE = tuple(f"{child:02}{eye}" for child in range(1, 15) for eye in "lr")
_HRF = tuple(f"{number:02}_{kind}" for number in range(1, 16) for kind in ("dr", "g", "h"))
_STARE_PAGE = "https://cecas.clemson.edu/~ahoover/stare/probing/"
_ANY = r"\.(?:tiff?|gif|png|ppm|bmp|jpe?g)"

LAYOUTS = {
    "drive": Layout(
        folder="DRIVE",
        patterns={
            "image": r"(\d\d)_(?:training|test)" + _ANY,
            "label": r"(\d\d)_manual1" + _ANY,
            "second": r"(\d\d)_manual2" + _ANY,
            "fov": r"(\d\d)_(?:training|test)_mask" + _ANY,
        },
        ids=_DRIVE,
        splits={"20/20": _DRIVE[20:]},
        page="https://drive.grand-challenge.org/",
    ),
    "stare": Layout(
        folder="STARE",
        patterns={
            "image": r"(im\d{4})" + _ANY,
            "label": r"(im\d{4})\.ah" + _ANY,
            "second": r"(im\d{4})\.vk" + _ANY,
        },
        ids=_STARE,
        splits={"10/10": _STARE[:10]},
        page=_STARE_PAGE,
        archives=(
            Archive(
                _STARE_PAGE + "stare-images.tar",
                "5f7b509b6067cad4f1be84933145d783de9ec087b3eaaf4db0103dd0144dd433",
            ),
            Archive(
                _STARE_PAGE + "labels-ah.tar",
                "ebf2f1e17ca955f24579d9edd990e2dae79a5c82def69f0985d8e24f826ddd2f",
            ),
            Archive(
                _STARE_PAGE + "labels-vk.tar",
                "47474a701536b0cfdb369fdce012be36141e9f44d80387f0179446b5cb0f5576",
            ),
        ),
    ),
    "chase": Layout(
        folder="CHASE_DB1",
        patterns={
            "image": r"image_(\d\d[lr])" + _ANY,
            "label": r"image_(\d\d[lr])_1stho" + _ANY,
            "second": r"image_(\d\d[lr])_2ndho" + _ANY,
        },
        ids=_CHASE,
        splits={"20/8": _CHASE[:20], "8/20": _CHASE[:8]},
        page="https://blogs.kingston.ac.uk/retinal/chasedb1/",
        archives=(
            Archive(
                "https://researchinnovation.kingston.ac.uk/files/40659508/CHASEDB1.zip",
                "bb750b73633492d700e56d91578ee3cdb7e4dbd08279e7465583e9efd26790b6",
            ),
        ),
        subject_length=2,
    ),
    "hrf": Layout(
        folder="HRF",
        patterns={
            "image": r"(\d\d_(?:dr|g|h))\.jpe?g",
            "label": r"(\d\d_(?:dr|g|h))\.(?:tiff?|png|gif)",
            "fov": r"(\d\d_(?:dr|g|h))_mask" + _ANY,
        },
        ids=_HRF,
        splits={"15/30": _HRF[:15]},
        page="https://www5.cs.fau.de/fileadmin/research/datasets/fundus-images/all.zip",
        archives=(
            Archive(
                "https://www5.cs.fau.de/fileadmin/research/datasets/fundus-images/all.zip",
                "a914d02cda161b7f33f25d0397c276d50e9a6cbc705e9b364a54f0adafed57e4",
            ),
        ),
    ),
}
OWN_FOLDER = "folder"
FOLDERS = {name: each.folder for known in (LAYOUTS, PRESETS) for name, each in known.items()}  # type: ignore[attr-defined]


def short_name(typed: str) -> str:
    """`CHASE_DB1`, `Chase` and `chase` are one dataset. Other names go into lower case."""
    for name, folder in FOLDERS.items():
        if typed.lower() in (folder.lower(), folder.lower().replace("_", "")):
            return name
    return typed.lower()


def dataset_name(typed: str) -> str:
    if (name := short_name(typed)) in (*FOLDERS, OWN_FOLDER):
        return name
    raise UserError(
        f"There is no dataset '{typed}'. Choose {', '.join(FOLDERS)}, "
        f"or '{OWN_FOLDER}' for your own images."
    )
