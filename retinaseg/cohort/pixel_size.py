"""Whether a pixel size can be true."""

from collections.abc import Mapping

from retinaseg.errors import UserError

# The retina's width across a field of view, from the narrowest camera to the widest.
RETINA_MM = (3, 40)
# Cropping to the field of view moves a frame's side by about this much.
SAME_RESOLUTION = 1.05


def is_possible(size_um: float, diameter: float) -> bool:
    return RETINA_MM[0] <= size_um * diameter / 1000 <= RETINA_MM[1]


def implied(size_um: float, diameter: float) -> str:
    return (
        f"a pixel of {size_um:g} µm would make the retina {size_um * diameter / 1000:.3g} mm wide"
    )


def check_one_size(size_um: float, diameter: float | None, sides: Mapping[str, int]) -> None:
    """Of one size for all photographs: `diameter` is a FOV's, and `sides` their longer sides."""
    if sides and max(sides.values()) > SAME_RESOLUTION * min(sides.values()):
        small, large = (
            f"{n} ({sides[n]} px)"
            for n in (pick(sides, key=sides.__getitem__) for pick in (min, max))
        )
        raise UserError(
            f"One pixel size cannot fit both {small} and {large}. "
            "Give a sheet with the columns image and pixel_size_um in place of the folder."
        )
    if diameter is None or is_possible(size_um, diameter):
        return
    readings = {
        "millimetres": size_um * 1e3,
        "metres": size_um * 1e6,
        "pixels per millimetre": 1e3 / size_um,
        "nanometres": size_um / 1e3,
    }
    guesses = [
        f" If it is in {unit}, give {size:.4g}."
        for unit, size in readings.items()
        if is_possible(size, diameter)
    ]
    raise UserError(
        f"The pixel size is impossible: {implied(size_um, diameter)}. Give a pixel's side on the "
        f"retina in micrometres, here about {13e3 / diameter:.2g} for a 45° field."
        + "".join(guesses)
    )
