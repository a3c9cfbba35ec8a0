"""The LightningModule of `predict`."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from lightning import LightningModule

from retinaseg.cohort.photographs import Photo
from retinaseg.cohort.processing import Job
from retinaseg.data.sharding import Shard
from retinaseg.inference.trainer import gather, segmenter_for
from retinaseg.threads import worker_count
from retinaseg.weights.checkpoint import Weights


class Prediction(LightningModule):
    """Each core takes its own photograph, so reading, the network and writing overlap."""

    def __init__(self, weights: Weights, job: Job, photos: list[Photo]) -> None:
        super().__init__()
        self.weights, self.job, self.photos = weights, job, photos
        self.processed: list[str] = []

    def predict_dataloader(self) -> Shard[Photo, Photo]:
        # The first rank has listed the photographs and readied the folder.
        self.photos = self.trainer.strategy.broadcast(self.photos)
        return Shard(self.photos, lambda photo: photo, self.global_rank, self.trainer.world_size)

    def transfer_batch_to_device(
        self, batch: list[Photo], device: torch.device, dataloader_idx: int
    ) -> list[Photo]:
        return batch

    def on_predict_start(self) -> None:
        self.segmenter = segmenter_for(self.trainer, self.weights.network, self.weights.settings)
        self.cores = torch.get_num_threads()
        self.workers = min(worker_count(), len(self.photos))
        torch.set_num_threads(self.cores // self.workers)
        self.pool = ThreadPoolExecutor(self.workers)
        self.running: deque[tuple[str, Future[bool]]] = deque()

    def predict_step(self, photos: list[Photo]) -> None:
        for photo in photos:
            work = self.pool.submit(self.job.process, photo, self.segmenter)
            self.running.append((photo.name, work))
        self._wait_until(2 * self.workers)

    def on_predict_epoch_end(self) -> None:
        self._wait_until(0)
        self.processed = gather(self.processed)

    def _wait_until(self, running: int) -> None:
        while len(self.running) > running:
            name, work = self.running.popleft()
            if work.result():
                self.processed.append(name)

    def close(self) -> None:
        if hasattr(self, "pool"):
            self.pool.shutdown(cancel_futures=True)
            torch.set_num_threads(self.cores)
