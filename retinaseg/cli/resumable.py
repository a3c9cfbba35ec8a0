"""Commands as steps of a longer job that can be killed and started again."""

import subprocess
import sys
from pathlib import Path

from retinaseg.training.runs import LAST


def call(*arguments: str) -> None:
    """In a process of its own, since Lightning starts further ranks by repeating the command."""
    with subprocess.Popen([sys.executable, "-m", "retinaseg", *arguments]) as step:
        try:
            step.wait()
        finally:
            step.terminate()
    if step.returncode:
        raise SystemExit(max(2, step.returncode))


def finish_fit(root: Path, *options: str) -> None:
    """Start or resume the one run under `root`, unless it has ended."""
    from retinaseg.weights.checkpoint import read_checkpoint

    last = next(root.glob(f"*/version_*/{LAST}"), None)
    if last and read_checkpoint(last)["has_ended"]:
        return
    resume = [f"--ckpt_path={last}"] if last else []
    call("fit", *options, f"--trainer.default_root_dir={root}", *resume)
