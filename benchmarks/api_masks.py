"""A folder's masks through the Python API, in a plain loop: api_masks.py PHOTOS OUT WEIGHTS."""

import sys
from pathlib import Path

import retinaseg
from retinaseg.imaging.files import write_image

if __name__ == "__main__":
    photos, out, weights = sys.argv[1:]
    predictor = retinaseg.load(weights)
    for path in Path(photos).iterdir():
        write_image(Path(out, f"{path.name}.png"), predictor.segment(path).mask)
