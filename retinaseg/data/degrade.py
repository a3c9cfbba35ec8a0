"""What eyes and cameras do to a photograph, imitated. Images are float32 RGB, about 0 to 1."""

import cv2
import numpy as np
from numpy.random import Generator

from retinaseg.imaging.view import resize


def smooth_field(shape: tuple[int, ...], cells: int, rng: Generator) -> np.ndarray:
    """Smooth noise with unit spread and about `cells` bumps across."""
    grid = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(grid, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def _mix(image: np.ndarray, colour: np.ndarray, share: np.ndarray) -> np.ndarray:
    share = share.clip(0, 1)
    tint = cv2.merge([share * float(value) for value in colour])
    return cv2.add(cv2.multiply(image, cv2.merge([1 - share] * 3)), tint)


def haze(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A cataract's uneven veil of scattered light."""
    colour = np.array(cv2.mean(image)[:3]) * rng.uniform(0.8, 1.6) + rng.uniform(0, 0.5)
    share = rng.uniform(0.2, 0.75) + 0.08 * smooth_field(image.shape, 4, rng)
    return _mix(image, colour.clip(0, 1), share.clip(0, 0.85))


def shade(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Uneven light, as through a small pupil."""
    gain = np.exp(rng.uniform(0.15, 0.5) * smooth_field(image.shape, 4, rng) - 0.2)
    return cv2.multiply(image, cv2.merge([gain] * 3))


def glare(image: np.ndarray, rng: Generator) -> np.ndarray:
    share = (smooth_field(image.shape, 5, rng) - 0.6) * rng.uniform(0.2, 0.6)
    return _mix(image, rng.uniform(0.75, 1, 3), share.clip(0, 0.8))


def _blobs(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Clusters of ragged spots, from specks to patches, 0 to 1."""
    spots = smooth_field(shape, int(np.exp(rng.uniform(np.log(12), np.log(110)))), rng)
    spots += 0.25 * smooth_field(shape, 150, rng) + 0.6 * smooth_field(shape, 6, rng)
    return ((spots - rng.uniform(1.2, 2.4)) * rng.uniform(1, 5)).clip(0, 1)


def lesions(image: np.ndarray, vessels: np.ndarray, rng: Generator) -> np.ndarray:
    """Yellow or white deposits, and red or dark bleeds, beside and under the vessels."""
    bright = np.array([0.5, 1.0, rng.uniform(0.2, 1.2)]) * rng.uniform(0.2, 1.0)
    dark = -np.array([rng.uniform(0.1, 0.8), 1.0, 0.7]) * rng.uniform(0.1, 0.5)
    for change, over_vessels in ((bright, 0.4), (dark, 0.2)):
        if rng.random() < 0.75:
            share = _blobs(image.shape, rng) * (1 - (1 - over_vessels) * vessels)
            image = cv2.multiply(image, cv2.merge([1 + share * float(value) for value in change]))
    return image


def choroid(image: np.ndarray, rng: Generator) -> np.ndarray:
    """The streaks of the layer below, which show through a pale retina and are not its vessels."""
    field = smooth_field(image.shape, int(rng.integers(20, 50)), rng)
    streaks = np.exp(-(field**2) * rng.uniform(2, 6)) * rng.uniform(0.04, 0.16)
    return cv2.multiply(image, cv2.merge([1 + streaks, 1 + 0.7 * streaks, 1 + 0.3 * streaks]))


def mottle(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Uneven pigment."""
    field = smooth_field(image.shape, int(rng.integers(50, 220)), rng) * rng.uniform(0.01, 0.05)
    return cv2.multiply(image, cv2.merge([1 + field * rng.uniform(0.4, 1.2) for _ in range(3)]))


def _depth(vessels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's distance from the vessel's edge, and that of the centreline beside it."""
    depth = cv2.distanceTransform((vessels > 127).view(np.uint8), cv2.DIST_L2, 3)
    return depth, cv2.dilate(depth, np.ones((7, 7)))


def light_reflex(image: np.ndarray, vessels: np.ndarray, rng: Generator) -> np.ndarray:
    """The bright stripe along the middle of a wide vessel."""
    depth, radius = _depth(vessels)
    middle = (radius > 2.5) & (depth > rng.uniform(0.5, 0.8) * radius)
    stripe = cv2.GaussianBlur(middle.astype(np.float32), (0, 0), rng.uniform(0.6, 1.2))
    stripe *= (0.5 + 0.5 * smooth_field(image.shape, 10, rng)).clip(0, 1) * rng.uniform(0.06, 0.25)
    return cv2.multiply(image, cv2.merge([1 + 0.5 * stripe, 1 + stripe, 1 + stripe]))


def pale_arteries(image: np.ndarray, vessels: np.ndarray, rng: Generator) -> np.ndarray:
    """Stretches of wide vessels, faded towards the retina beside them."""
    depth, radius = _depth(vessels)
    beside = 1 - cv2.dilate((depth > 0).view(np.uint8), np.ones((3, 3))).astype(np.float32)
    weight = cv2.blur(beside, (21, 21)) + 1e-3
    retina = cv2.blur(cv2.multiply(image, cv2.merge([beside] * 3)), (21, 21))
    retina = cv2.divide(retina, cv2.merge([weight] * 3))
    share = (0.5 + smooth_field(image.shape, 8, rng)).clip(0, 1) * rng.uniform(0.4, 0.8)
    share *= cv2.blur((radius - 1.5).clip(0, 1) * (1 - beside), (3, 3))
    return cv2.blendLinear(image, retina, 1 - share, share)


def sheen(image: np.ndarray, vessels: np.ndarray, rng: Generator) -> np.ndarray:
    """The ragged shine that runs along the large vessels of a young eye."""
    wide = (_depth(vessels)[0] > 2.5).view(np.uint8)
    distance = cv2.distanceTransform(1 - wide, cv2.DIST_L2, 3).clip(0, 100)
    band = (1 - np.abs(distance - rng.uniform(7, 14)) / rng.uniform(3, 8)).clip(0, 1)
    ragged = smooth_field(image.shape, 10, rng) + 0.6 * smooth_field(image.shape, 120, rng)
    band *= ragged.clip(0, 1) * (1 - vessels / np.float32(255)) * rng.uniform(0.1, 0.45)
    return cv2.multiply(image, cv2.merge([1 + 0.4 * band, 1 + band, 1 + band]))


def recolour(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Red-free, grey, a scanning laser's two colours, a cast, or boosted saturation."""
    matrices = [
        np.array([[0, 1, 0]] * 3),
        np.array([[0.3, 0.59, 0.11]] * 3),
        np.array([[rng.uniform(0.3, 0.8), rng.uniform(0, 0.4), 0], [0, 1.3, 0], [0, 0, 0]]),
        np.array([[0, 0, 0], [0, 1, 0], [0, 0, rng.random()]]),
        np.diag(rng.uniform(0.5, 1.4, 3)) + rng.uniform(0, 0.2, (3, 3)),
        np.eye(3) + rng.uniform(0.2, 0.9) * (np.eye(3) - np.array([0.15, 0.75, 0.1])),
    ]
    matrix = matrices[rng.choice(6, p=(0.25, 0.1, 0.15, 0.05, 0.25, 0.2))]
    return cv2.transform(image, matrix.astype(np.float32))


def narrower_field(inside: np.ndarray, rng: Generator) -> np.ndarray:
    """A smaller aperture, so that the rim crosses vessels anywhere."""
    height, width = inside.shape
    centre = (int(width * rng.uniform(0.4, 0.6)), int(height * rng.uniform(0.4, 0.6)))
    radius = int(max(height, width) * rng.uniform(0.36, 0.48))
    return inside & cv2.circle(np.zeros_like(inside), centre, radius, (1,), cv2.FILLED)


def rim(image: np.ndarray, inside: np.ndarray, rng: Generator) -> np.ndarray:
    """A dark or bright ring, left where the estimated FOV is a little too wide."""
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3).clip(0, 1000)
    ring = np.exp(-(((depth - rng.uniform(0, 5)) / rng.uniform(1.5, 6)) ** 2))
    return _mix(image, np.full(3, rng.choice([0, 0, 0.9])), ring * rng.uniform(0.3, 1))


def poorer_copy(photograph: np.ndarray, rng: Generator) -> np.ndarray:
    """8-bit RGB as an archive might hold it: shrunk, red-free or compressed. At the same size."""
    copy = photograph
    if rng.random() < 0.75:
        zoom = rng.uniform(0.42, 0.8)
        copy = resize(copy, tuple(max(1, round(side * zoom)) for side in copy.shape[:2]))
    if rng.random() < 0.3:
        copy = cv2.merge([copy[..., 1]] * 3)
    if copy is photograph or rng.random() < 0.35:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 96))]
        saved = cv2.imencode(".jpg", copy[..., ::-1], quality)[1]
        copy = np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB))
    return resize(copy, photograph.shape)


def mean_over(image: np.ndarray, where: np.ndarray, sigma: float) -> np.ndarray:
    """A local mean of the pixels in `where` alone."""
    weight, side = where.astype(np.float32), (2 * round(1.7 * sigma) + 1,) * 2
    total = cv2.blur(cv2.blur(image * weight[..., None], side), side)
    return total / (cv2.blur(cv2.blur(weight, side), side)[..., None] + 1e-6)


def dim_disc(
    photograph: np.ndarray, disc: np.ndarray, inside: np.ndarray, level: float, softness: float
) -> np.ndarray:
    """8-bit RGB whose disc has `level` times the brightness around it. Its vessels stay."""
    image, radius = photograph.astype(np.float32), np.sqrt(disc.sum() / np.pi)
    beyond = cv2.distanceTransform((~disc).view(np.uint8), cv2.DIST_L2, 3) / radius
    around = mean_over(image, (beyond > 0.3) & (inside > 0), radius)
    own = np.where(
        disc[..., None],
        *(mean_over(image, each & (inside > 0), radius / 5) for each in (disc, ~disc)),
    )
    share = cv2.GaussianBlur(disc.astype(np.float32), (0, 0), softness * radius / 2)[..., None]
    evened = image * ((around + 2) / (own + 2)) ** (1.5 - 3 * beyond).clip(0, 1)[..., None]
    return cv2.convertScaleAbs(evened * level**share)


def ruin(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Blurred, veiled or left in the dark, until only the widest vessels show."""
    side, way = max(image.shape), rng.integers(4)
    blur = rng.uniform(0.009, 0.03) if way == 0 else rng.uniform(0.002, 0.008)
    image = cv2.GaussianBlur(image, (0, 0), blur * side)
    if way == 1:
        veil = cv2.blur(image, (side // 4,) * 2) + rng.uniform(0, 0.3)
        image = veil + (image - veil) * rng.uniform(0.08, 0.25)
    elif way > 1:
        field = smooth_field(image.shape, 3, rng)
        lost = ((field - np.quantile(field[::8, ::8], rng.uniform(0.1, 0.4))) * 3).clip(0, 1)
        image = _mix(image, np.full(3, 0.02 if way == 2 else rng.uniform(0.6, 1)), 0.97 * lost)
    return image + rng.standard_normal(image.shape, np.float32) * np.float32(rng.uniform(0, 0.01))


def contrast_filter(image: np.ndarray, inside: np.ndarray, rng: Generator) -> np.ndarray:
    """The local mean taken away, or each channel equalised, as some archives store photographs."""
    if rng.random() < 0.6:
        local = mean_over(image, inside, max(image.shape) / rng.uniform(20, 70))
        return (0.5 + rng.uniform(2, 5) * (image - local)).clip(0, 1)
    equaliser = cv2.createCLAHE(rng.uniform(2, 6), (8, 8))
    planes = cv2.split(cv2.convertScaleAbs(image, alpha=255))
    return cv2.merge([equaliser.apply(plane) for plane in planes]) / np.float32(255)
