"""tallies.npz, whose arrays are named IMAGE/TARGET/REGION/OBSERVER/FIELD."""

import io
from collections import defaultdict
from dataclasses import asdict, replace
from json import dumps, loads
from pathlib import Path
from typing import Any

import numpy as np

from retinaseg.evaluation.sums import SUMS, arrays_of
from retinaseg.evaluation.tally import Place, Tally
from retinaseg.imaging.files import write_bytes
from retinaseg.targets import Target

JSON_ENTRIES = ("images", "targets")


def write_tallies(path: Path, tallies: list[Tally]) -> None:
    targets = dict.fromkeys(place.target for tally in tallies for place in tally.sums)
    arrays: dict[str, Any] = {
        f"{index}/{place.target.name}/{place.region}/{place.observer}/{field}": array
        for index, tally in enumerate(tallies)
        for place, sums in tally.sums.items()
        for field, array in arrays_of(sums).items()
    }
    arrays["images"] = dumps([vars(replace(tally, sums={})) for tally in tallies])
    arrays["targets"] = dumps([*map(asdict, targets)])
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    write_bytes(path, buffer.getvalue())


def read_arrays(path: Path) -> dict[str, Any]:
    with np.load(path) as file:
        return {n: loads(file[n].item()) if n in JSON_ENTRIES else file[n] for n in file}


def tallies_of(arrays: dict[str, Any]) -> list[Tally]:
    tallies = [Tally(**image) for image in arrays["images"]]
    targets = {target["name"]: Target(**target) for target in arrays["targets"]}
    fields: dict[Any, dict[str, np.ndarray]] = defaultdict(dict)
    for name, array in arrays.items():
        if name not in JSON_ENTRIES:
            *owner, field = name.split("/")
            fields[tuple(owner)][field] = array
    for (index, name, region, observer), parts in fields.items():
        target = targets[name]
        tallies[int(index)].sums[Place(target, region, observer)] = SUMS[target.kind](**parts)
    return tallies
