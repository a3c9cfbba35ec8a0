"""The LightningModule of `predict`."""

from collections.abc import Generator

import torch
from lightning import LightningModule

from retinaseg.cohort.job import Job
from retinaseg.cohort.listing import PhotoFile
from retinaseg.cohort.pipeline import process
from retinaseg.data.sharding import Shard
from retinaseg.inference.engine import Engine
from retinaseg.team import Finder, Team
from retinaseg.training.ranks import gather


class PredictionModule(LightningModule):
    """Gives each rank its share of `photos`. A step waits for the next one to be done."""

    def __init__(self, team: Team, job: Job, engine: Engine) -> None:
        super().__init__()
        self.team, self.job, self.engine = team, job, engine
        self.photos: list[PhotoFile] = []
        self.processed: list[str | None] = []
        self.progress: Generator[str | None] | None = None

    def predict_dataloader(self) -> Shard[PhotoFile, PhotoFile]:
        # The first rank has listed the photographs and readied the folder.
        self.photos = self.trainer.strategy.broadcast(self.photos)
        shard = Shard(self.photos, lambda photo: photo, self.global_rank, self.trainer.world_size)
        self.progress = process(self.job, shard.items, Finder(self.team, self.engine))
        return shard

    def transfer_batch_to_device(
        self, batch: list[PhotoFile], device: torch.device, dataloader_idx: int
    ) -> list[PhotoFile]:
        return batch

    def predict_step(self, photos: list[PhotoFile]) -> None:
        assert self.progress is not None
        self.processed += [next(self.progress) for _ in photos]

    def on_predict_epoch_end(self) -> None:
        self.processed = gather(self.processed)

    def close(self) -> None:
        if self.progress:
            self.progress.close()
