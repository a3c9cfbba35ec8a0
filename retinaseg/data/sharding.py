"""Share whole images among ranks, with none doubled or dropped."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor


class Shard[Item, Loaded]:
    """One rank's items, each loaded ahead in a thread, as lists of one.

    Lightning needs every rank to take as many steps as the others, and at least one, so a short
    shard ends in an empty list where a distributed sampler would repeat an image.
    """

    def __init__(
        self,
        items: Sequence[Item],
        load: Callable[[Item], Loaded],
        rank: int,
        ranks: int,
    ) -> None:
        self.items, self.load = items[rank::ranks], load
        self.steps = max(1, math.ceil(len(items) / ranks))

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[list[Loaded]]:
        with ThreadPoolExecutor(1) as pool:
            ahead: deque[Future[Loaded]] = deque()
            for item in self.items:
                ahead.append(pool.submit(self.load, item))
                if len(ahead) > 1:
                    yield [ahead.popleft().result()]
            while ahead:
                yield [ahead.popleft().result()]
        for _ in range(self.steps - len(self.items)):
            yield []
