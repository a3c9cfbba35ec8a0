"""How far each measure moves between copies of a photograph, between two photographs of one eye,
and from the same measure of experts' labels."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

import retinaseg
from experiments.provenance import RESULTS, origin_of_shipped, write_json
from retinaseg.data.catalogue import open_split
from retinaseg.imaging.photograph import Photograph
from retinaseg.measures.catalogue import MEASURES

# Those of results.csv that describe the eye, and not the file.
COLUMNS = [
    column.name
    for measure in MEASURES
    for column in measure.columns
    if column.is_usual and "_px" not in column.name and not column.name.endswith("_um")
    if column.name not in ("usable", "eye")
]
EACH = 10


def copies(photograph: Photograph) -> Iterator[tuple[str, np.ndarray]]:
    pixels = photograph.pixels

    def shrunk(diameter: int) -> np.ndarray:
        zoom = diameter / photograph.fov.diameter
        return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

    yield from ((f"{diameter} px", shrunk(diameter)) for diameter in (768, 540, 410))
    yield "mirrored", pixels[:, ::-1]
    # On a larger frame, so that no part of the retina is lost.
    padded = np.pad(pixels, [(len(pixels) // 6,) * 2, (len(pixels) // 20,) * 2, (0, 0)])
    size = padded.shape[1::-1]
    turn = cv2.getRotationMatrix2D(np.divide(size, 2), 15, 1)
    yield "turned 15°", cv2.warpAffine(padded, turn, size, flags=cv2.INTER_CUBIC)
    saved = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    yield "JPEG 75", cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB)
    yield "green alone", pixels[..., 1]


def values(eyes: Any) -> np.ndarray:
    """(eyes, COLUMNS), with NaN for an empty cell."""
    return np.array([[eye.measures.get(name) for name in COLUMNS] for eye in eyes], float)


def icc(one: np.ndarray, other: np.ndarray) -> float:
    """Two-way, absolute agreement, single measurement: McGraw and Wong's ICC(A,1)."""
    between, error = np.var(one + other, ddof=1) / 2, np.var(one - other, ddof=1) / 2
    shift = len(one) * np.mean(one - other) ** 2 / 2
    return float((between - error) / (between + error + 2 * (shift - error) / len(one)))


def compared(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """For each column, over the eyes that have it on both sides."""
    results = {}
    for name, one, other in zip(COLUMNS, first.T, second.T, strict=True):
        both = ~np.isnan(one + other)
        one, other = one[both], other[both]
        if len(one) > 2:
            figures = (
                other.mean() / one.mean() - 1,
                icc(one, other),
                np.corrcoef(one, other)[0, 1],
            )
            rounded = dict(zip(("change", "icc", "r"), np.round(figures, 4).tolist(), strict=True))
            results[name] = rounded | {"eyes": len(one)}
    return results


def between_copies() -> dict[str, Any]:
    rows: dict[str, list[np.ndarray]] = {}
    datasets = ("hrf", "idrid", "fives")
    for dataset in datasets:
        samples = open_split(dataset).test
        for sample in samples[:: len(samples) // EACH][:EACH]:
            photograph = Photograph.of(sample.image)
            versions = {"original": photograph} | dict(copies(photograph))
            found = values(retinaseg.analyse([*versions.values()], accept_all=True))
            for name, row in zip(versions, found, strict=True):
                rows.setdefault(name, []).append(row)
    original = np.array(rows.pop("original"))
    parts = {name: slice(n * EACH, (n + 1) * EACH) for n, name in enumerate(datasets)}
    return {
        part: {name: compared(original[own], np.array(each)[own]) for name, each in rows.items()}
        for part, own in ({"all": slice(None)} | parts).items()
    }


def between_fields() -> dict[str, Any]:
    """DeepDRiD's two photographs of each test eye, where both are usable."""
    eyes = retinaseg.analyse([sample.image for sample in open_split("deepdrid").test])
    pairs: dict[str, list[np.ndarray]] = {}
    for eye in eyes:
        if eye.measures["usable"] == "yes":
            pairs.setdefault(eye.image.removesuffix(".jpg")[:-1], []).append(values([eye])[0])
    return compared(*np.array([pair for pair in pairs.values() if len(pair) == 2]).swapaxes(0, 1))


def against_experts() -> dict[str, Any]:
    """For all eyes, and apart for HRF's healthy ones, whose vessels were drawn wider."""
    samples = open_split("hrf-av").test
    experts = values(retinaseg.analyse(s.image, mask=s.labels["artery_vein"]) for s in samples)
    ours = values(retinaseg.analyse([s.image for s in samples]))
    is_healthy = np.array([sample.id.endswith("_h") for sample in samples])
    parts = {"all": slice(None), "healthy": is_healthy, "diseased": ~is_healthy}
    return {name: compared(experts[own], ours[own]) for name, own in parts.items()}


if __name__ == "__main__":
    parts = (between_copies, between_fields, against_experts)
    write_json(RESULTS / "steadiness.json", origin_of_shipped() | {p.__name__: p() for p in parts})
