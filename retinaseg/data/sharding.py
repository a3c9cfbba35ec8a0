"""Share whole images among ranks, with none doubled or dropped."""

import math
from collections.abc import Callable, Iterator, Sequence

from retinaseg.threads import in_order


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
        for loaded in in_order(self.load, self.items, 1):
            yield [loaded]
        for _ in range(self.steps - len(self.items)):
            yield []
