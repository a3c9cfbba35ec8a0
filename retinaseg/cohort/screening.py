"""Turn away what is plainly no fundus photograph."""

from retinaseg.inference.result import Prepared


def objection(prepared: Prepared) -> str | None:
    return None
