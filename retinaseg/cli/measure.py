"""`retinaseg measure`."""

from argparse import ArgumentParser
from pathlib import Path

from retinaseg.errors import UserError


def run(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "retinaseg measure",
        description="Measure a `predict` folder again, with your corrections; or your own masks.",
    )
    add = parser.add_argument
    add("folder", type=Path, help="a `predict` folder; or masks, in one colour or in red and blue")
    add("--photos", type=Path, help="for your own masks: their photographs, as a folder or a sheet")
    add("--out", type=Path, help="for your own masks: the folder for the results")
    add("--pixel_size_um", type=float, help="a pixel's side on the retina")
    add("--min_quality", type=float, help="the least quality_score that is usable")
    add("--overwrite", action="store_true", help="replace results made in another way")
    options = parser.parse_args(arguments)
    from retinaseg.cli.cohort_summary import tell
    from retinaseg.cohort.folder import MANIFEST
    from retinaseg.memory import keep_freed_memory

    keep_freed_memory()
    folder = options.folder.expanduser()
    chosen = {
        name: getattr(options, name) for name in ("pixel_size_um", "min_quality", "overwrite")
    }
    if (folder / MANIFEST).is_file():
        from retinaseg.cohort.remeasure import remeasure

        if options.photos or options.out:
            raise UserError(f"{folder} is measured where it is. Leave out --photos and --out.")
        return tell(remeasure(folder, **chosen), "measured", {})
    if not options.photos:
        raise UserError(
            f"{folder} is no folder that `predict` wrote. "
            "For your own masks, give their photographs with --photos."
        )
    from retinaseg.cohort import pipeline
    from retinaseg.cohort.job import Job
    from retinaseg.cohort.listing import find_photos, with_masks
    from retinaseg.inference.engine import Engine
    from retinaseg.team import Team

    photos = find_photos(options.photos.expanduser())[0]
    paired, team = with_masks(photos, folder), Team.open("default")
    out = options.out or Path("measurements")
    job = Job.asked(out, team.targets, accept_all=True, has_own_masks=True, **chosen)
    summary = pipeline.run(job, paired, team, Engine.on())
    return tell(summary, "measured", {"photographs have no mask": len(photos) - len(paired)})
