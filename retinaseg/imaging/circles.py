"""Circles in a region's edge: one camera's aperture, or several side by side."""

import math

import cv2
import numpy as np

ANGLES = np.linspace(0, 2 * np.pi, 360, endpoint=False)
RING = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def fill(shape: tuple[int, ...], *outlines: np.ndarray) -> np.ndarray:
    canvas = np.zeros(shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillConvexPoly(canvas, np.rint(outline * 16).astype(np.int32), (1,), shift=4)
    return canvas


def _outline(region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All its points (x, y), and those of them that are not on the frame."""
    parts = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    points = np.concatenate(parts).reshape(-1, 2).astype(float)
    return points, points[((points > 0) & (points < np.array(region.shape[::-1]) - 1)).all(1)]


def fit_circle(points: np.ndarray) -> tuple[np.ndarray, float]:
    terms = np.column_stack([2 * points, np.ones(len(points))])
    solution = np.linalg.lstsq(terms, (points**2).sum(1), rcond=None)[0]
    return solution[:2], math.sqrt(max(solution[2] + solution[:2] @ solution[:2], 0))


def _best_circle(edge: np.ndarray, tolerance: float) -> tuple[np.ndarray, float, float]:
    """Its centre and radius, and the share of the points that lie on it."""

    def near(centre: np.ndarray, radius: float) -> np.ndarray:
        return np.abs(np.hypot(*(edge - centre).T) - radius) < tolerance

    points = edge @ (1, 1j)
    a, b, c = points[np.random.default_rng(0).integers(len(edge), size=(32, 3))].T[..., None]
    b, c = b - a, c - a
    # The centre of the circle through each three points, from the first.
    offsets = (b * abs(c) ** 2 - c * abs(b) ** 2) / (b * c.conj() - c * b.conj() + 1e-9)
    on_circles = abs(abs(points - a - offsets) - abs(offsets)) < tolerance
    on_circle = on_circles[np.count_nonzero(on_circles, 1).argmax()]
    share = float(on_circle.mean())
    for _ in range(3):
        centre, radius = fit_circle(edge[on_circle])
        on_circle = near(centre, radius)
    return centre, radius, share


def _best_ellipse(edge: np.ndarray, tolerance: float) -> tuple[np.ndarray, float]:
    """Its outline, and the share of the points that lie on it."""
    near = np.ones(len(edge), bool)
    for reach in (4 * tolerance, tolerance, tolerance):
        centre, sides, degrees = cv2.fitEllipse(edge[near].astype(np.float32))
        radii, turn = np.array(sides) / 2, cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
        radial = np.hypot(*((edge - centre) @ turn.T / (radii + 1e-6)).T)
        near = np.abs(radial - 1) * radii.max() < reach
        if near.sum() < 24:
            break
    return centre + RING * (radii + 0.5) @ turn, float(near.mean())


def _cut_aslant(
    outline: np.ndarray, points: np.ndarray, centre: np.ndarray, radius: float
) -> np.ndarray:
    """Without what lies beyond a long straight stretch of the edge, as in a turned photograph."""
    hull = cv2.convexHull(points.astype(np.float32))
    corners = cv2.approxPolyDP(hull, 1.5, True)[:, 0].astype(float) - centre
    for start, end in zip(corners, np.roll(corners, -1, 0), strict=True):
        length = math.dist(start, end)
        if length < 0.5 * radius or abs(end - start).min() < 3:
            continue
        normal = (end - start) @ [[0, -1], [1, 0]] / length
        normal *= np.sign(normal @ start)
        beyond = (points - centre - start) @ normal
        # The hull is straight across a dim side too, but the edge itself does not follow it.
        if np.count_nonzero(abs(beyond) < 1.5) > 0.85 * abs(end - start).max():
            outline = outline - np.outer(((outline - centre - start) @ normal).clip(0), normal)
    return outline


def find_aperture(region: np.ndarray) -> np.ndarray | None:
    """The circle that the region's edge follows, with its straight cuts; None if there is none.

    This drops the notch, touching text and a flare, and restores a side too dim to stand out.
    """
    points, edge = _outline(region)
    low, high = points.min(0), points.max(0)
    if len(edge) < 24:
        return None
    tolerance = 1 + 0.004 * (high - low).max()
    centre, radius, share = _best_circle(edge, tolerance)
    if share < 0.75:
        # In a stretched photograph, a circle would follow one side and miss the other.
        ellipse, on_ellipse = _best_ellipse(edge, tolerance)
        if on_ellipse > 0.9:
            return ellipse.clip(0, np.array(region.shape[::-1]) - 1)
    if share < 0.4:
        return None
    # Edge pixels' centres lie half a pixel inside the edge itself.
    radius += 0.5
    low = np.where(low > centre - 0.95 * radius, low, 0)
    high = np.where(high < centre + 0.95 * radius, high, np.array(region.shape[::-1]) - 1)
    outline = _cut_aslant(centre + radius * RING, points, centre, radius).clip(low, high)
    disc = fill(region.shape, outline)
    overlap = np.count_nonzero(disc & region)
    # The more of the edge follows the circle, the more may spill over it.
    least = 0.85 if share > 0.6 else 0.95
    fits = overlap > least * np.count_nonzero(region) and overlap > 0.6 * np.count_nonzero(disc)
    return outline if fits else None


def has_two_apertures(region: np.ndarray) -> bool:
    """Whether the region's two ends are arcs of different circles, and not of one ellipse."""
    points, edge = _outline(region)
    middle = points.mean(0)
    axis = np.linalg.eigh(np.cov(points.T))[1][:, 1]
    along, reach = (edge - middle) @ axis, np.ptp(points @ axis) / 2
    ends = edge[along < -0.6 * reach], edge[along > 0.6 * reach]
    if min(map(len, ends)) < 24:
        return False
    (one, radius), (other, _) = map(fit_circle, ends)
    if math.dist(one, other) < 0.2 * radius:
        return False
    centres, radii, shares = zip(*(_best_circle(e, 1 + reach / 200) for e in ends), strict=True)
    are_alike = min(shares) > 0.6 and min(radii) > 0.75 * max(radii)
    if not are_alike or (centres[1] - centres[0]) @ axis < 0.5 * max(radii):
        return False
    ellipse = cv2.ellipse(np.zeros_like(region), cv2.fitEllipse(edge.astype(np.float32)), (1,), -1)
    is_ellipse = np.count_nonzero(ellipse != region) < 0.025 * np.count_nonzero(region)
    return not (is_ellipse and len(edge) > 0.6 * len(points))
