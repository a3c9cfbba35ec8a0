"""One photograph, from its file to its outputs and its record."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from retinaseg.cohort.photographs import Photo
from retinaseg.cohort.pictures import overlay, preview
from retinaseg.cohort.quality import assess
from retinaseg.cohort.screening import objection
from retinaseg.cohort.store import FILES, Record, Store
from retinaseg.errors import UnreadableImage, UserError
from retinaseg.imaging.dicom import pixel_size_um
from retinaseg.imaging.files import sha256_of_file, write_image
from retinaseg.imaging.intensity import to_16_bits
from retinaseg.inference.result import prepare
from retinaseg.inference.segmenter import Segmenter

Output = Literal["mask", "probability", "overlay", "measures", "report"]
DEFAULT_OUTPUTS: list[Output] = ["mask", "overlay", "measures", "report"]


@dataclass(frozen=True)
class Job:
    """What to make of each photograph, and where."""

    store: Store
    outputs: frozenset[Output]
    pixel_size_um: float | None = None

    def forget_changed(self, photos: list[Photo], overwrite: bool) -> None:
        """Make sure that every record left is of the file that is there now."""
        changed = []
        for photo in photos:
            record = self.store.record(photo.name)
            if (
                record
                and record.sha256
                and photo.path.is_file()
                and record.sha256 != sha256_of_file(photo.path)
            ):
                changed.append(record)
        names = [record.image for record in changed if record.status == "ok"]
        if names and not overwrite:
            raise UserError(
                f"{self.store.folder} holds results for other images of the same name "
                f"({len(names)}, such as {', '.join(names[:5])}). "
                "Give another --out, or add --overwrite to redo those."
            )
        self.store.discard(changed)

    def process(self, photo: Photo, segmenter: Segmenter) -> bool:
        """Do what is missing, and say whether anything was. A failed write raises."""
        earlier = self.store.record(photo.name)
        if earlier and earlier.status == "rejected":
            return False
        record = earlier if earlier and earlier.status == "ok" else Record(photo.name, "ok")
        record.files = self.store.intact_files(record)
        # A report's two pictures are kinds of file named after it.
        missing = {k for k in FILES if k.partition("_")[0] in self.outputs} - set(record.files)
        if (
            record is earlier
            and not missing
            and (record.measures or "measures" not in self.outputs)
        ):
            return False
        try:
            images = self._analyse(photo, segmenter, record, missing)
        except Exception as error:  # Whatever is wrong with one image, the others go on.
            known = isinstance(error, UnreadableImage)
            reason = str(error) if known else f"{type(error).__name__}: {error}"
            images, record = {}, Record(photo.name, "failed", reason, record.sha256, record.files)
        for kind, pixels in images.items():
            folder, suffix = FILES[kind]
            name = f"{folder}/{photo.stem}{suffix}"
            record.files[kind] = (name, write_image(self.store.folder / name, pixels))
        self.store.save(record)
        return True

    def _analyse(
        self, photo: Photo, segmenter: Segmenter, record: Record, kinds: set[str]
    ) -> dict[str, np.ndarray]:
        """Fill in the record, and return the images to write."""
        prepared = prepare(photo.path, segmenter.settings)
        record.sha256 = sha256_of_file(photo.path)
        result = segmenter.run(prepared)
        if reason := objection(prepared, result):
            record.status, record.reason = "rejected", reason
            return {}
        images = {"mask": result.mask}
        if "probability" in kinds:
            images["probability"] = to_16_bits(result.probability)
        if kinds - {"mask", "probability"}:
            photograph, vessels = preview(prepared, result.mask)
            images |= {"report_photograph": photograph, "report_mask": vessels > 127}
            images["overlay"] = overlay(photograph, vessels)
        if "measures" in self.outputs:
            # Imported here: masks alone need not wait for SciPy and scikit-image.
            from retinaseg.cohort.measures import measure

            size = self.pixel_size_um or pixel_size_um(photo.path)
            record.measures = assess(result) | measure(result.mask, prepared.view.fov, size)
        return {kind: images[kind] for kind in sorted(kinds)}
