"""`retinaseg.analyse`: a cohort's stages on photographs in memory."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from retinaseg import sheets
from retinaseg.cohort import pictures, stages
from retinaseg.cohort.folder import PhotoRecord
from retinaseg.cohort.job import Job
from retinaseg.cohort.listing import PhotoFile, find_photos
from retinaseg.cohort.pipeline import check_pixel_size, sharing_cores
from retinaseg.cohort.pixel_size import check_one_size
from retinaseg.cohort.results_csv import notes_of, rounded
from retinaseg.cohort.saved import read_given
from retinaseg.cohort.work import Work
from retinaseg.errors import UnreadableImage, UserError
from retinaseg.imaging.masks import ARTERY, VEIN
from retinaseg.imaging.photograph import Photograph
from retinaseg.inference.engine import Engine
from retinaseg.inference.findings import Findings
from retinaseg.targets import ARTERY_VEIN, DISC, FOVEA, VESSELS
from retinaseg.team import Finder, Source, Team
from retinaseg.threads import in_order


class Analysis:
    """One photograph's findings. Arrays have the upright input's size.

    `status` and `reason` are as in results.csv. Unless the status is ok, there are no findings.
    """

    def __init__(self, work: Work) -> None:
        self._work, record = work, work.record
        self.image, self.status, self.reason = record.image, record.status, record.reason
        [self.notes] = notes_of([record], [])

    def _found(self, name: str) -> Any:
        if self.status != "ok":
            raise UserError(f"{self.image or 'The photograph'} was {self.status}: {self.reason}.")
        return self._work.found[name]

    @cached_property
    def measures(self) -> dict[str, float | str | None]:
        """Every measure by its column's name; None where it cannot be measured."""
        columns = (column.name for each in self._work.job.measures for column in each.columns)
        return {name: rounded(self._work.record.measures.get(name)) for name in columns}

    @property
    def probability(self) -> np.ndarray | None:
        """None if the mask was given."""
        return self._found(VESSELS.name).probability

    @property
    def mask(self) -> np.ndarray:
        return self._found(VESSELS.name).mask

    @property
    def fov(self) -> np.ndarray:
        self._found(VESSELS.name)
        return self._work.fov.mask()

    @property
    def arteries(self) -> np.ndarray:
        """With the crossings."""
        return self._found(ARTERY_VEIN.name).of_kind(ARTERY)

    @property
    def veins(self) -> np.ndarray:
        """With the crossings."""
        return self._found(ARTERY_VEIN.name).of_kind(VEIN)

    @property
    def disc(self) -> np.ndarray:
        """All False if it is not in view."""
        return self._found(DISC.name).mask

    @property
    def fovea(self) -> tuple[float, float] | None:
        """(x, y) in pixels, or None if it is not in view."""
        return self._found(FOVEA.name).position

    def overlay(self) -> np.ndarray:
        """8-bit RGB, as `predict` draws it."""
        self._found(VESSELS.name)
        eye, findings = self._work.eye, self._work.findings
        assert findings is not None
        backdrop = pictures.backdrop(findings.photograph)
        return pictures.overlay(backdrop, pictures.layers(eye), pictures.drawing(eye, {}))


@dataclass(frozen=True)
class Analyser:
    job: Job
    finder: Finder

    def one(self, photo: Any, mask: Any = None) -> Analysis:
        """Raises UnreadableImage for a photograph or a mask that cannot be used."""
        file = _as_file(photo)
        photograph = Photograph.of(file.path or photo)
        record = PhotoRecord(file.name, "ok", cells=file.cells or {})
        if self.job.pixel_size_um and "sheet_size_um" not in file.stated:
            check_one_size(self.job.pixel_size_um, photograph.fov.diameter, {})
        work = Work.lacking(self.job, file, record, is_new=True)
        work.findings = Findings(photograph, work.found)
        if mask is not None:
            is_path = isinstance(mask, str | os.PathLike)
            work.found |= read_given(Path(mask) if is_path else np.asarray(mask), photograph.fov)
        stages.predict([work], self.finder)
        stages.measure(work)
        return Analysis(work)

    def one_of_many(self, photo: Any) -> Analysis:
        try:
            return self.one(photo)
        except (UnreadableImage, OSError) as error:
            file = _as_file(photo)
            return Analysis(Work(self.job, file, PhotoRecord(file.name, "failed", str(error))))


def _as_file(photo: Any) -> PhotoFile:
    if isinstance(photo, PhotoFile):
        return photo
    is_path = isinstance(photo, str | os.PathLike)
    return (
        PhotoFile(Path(photo).expanduser(), str(photo), "") if is_path else PhotoFile(None, "", "")
    )


@dataclass(frozen=True)
class Analyses(Sequence[Analysis]):
    """Each photograph is analysed when it is asked for, so a long list takes no more memory."""

    analyser: Analyser
    photos: Sequence[Any]

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Analyses(self.analyser, self.photos[index])
        return self.analyser.one_of_many(self.photos[index])

    def __iter__(self) -> Iterator[Analysis]:
        with sharing_cores(self.analyser.finder.engine, len(self)) as workers:
            yield from in_order(self.analyser.one_of_many, self.photos, workers)


def analyse(
    photos: Any,
    mask: Any,
    weights: Source,
    anatomy: Iterable[Source],
    device: str | None,
    job_options: dict[str, Any],
    model_options: dict[str, Any],
) -> Analysis | Analyses:
    team = Team.open(weights, anatomy, **model_options)
    if VESSELS not in team.targets:
        raise UserError(f"{weights} finds no vessels. Call `retinaseg.load(weights).find`.")
    if mask is not None:
        job_options |= {"has_own_masks": True, "accept_all": True}
    job = Job.asked(Path(), team.targets, "measures", **job_options)
    analyser = Analyser(job, Finder(team, Engine.on(device)))
    if isinstance(photos, str | os.PathLike):
        path = Path(photos).expanduser()
        if not path.is_dir() and path.suffix.lower() not in sheets.SUFFIXES:
            return analyser.one(photos, mask)
        photos = find_photos(path)[0]
    elif hasattr(photos, "__array_interface__") and np.ndim(photos) < 4:
        return analyser.one(photos, mask)
    if mask is not None:
        raise UserError("A mask belongs to one photograph. Call `analyse` for each.")
    photos = [*photos]
    if job.pixel_size_um:
        check_pixel_size(job.pixel_size_um, [*map(_as_file, photos)])
        arrays = {
            f"array {n}": max(p.shape[:2])
            for n, p in enumerate(photos)
            if isinstance(p, np.ndarray)
        }
        check_one_size(job.pixel_size_um, None, arrays)
    return Analyses(analyser, photos)
