"""The `retinaseg` command. Each subcommand is imported only when called."""

import io
import os
import sys
import traceback

from retinaseg import __version__
from retinaseg.cli.helps import SHORT_HELPS
from retinaseg.cli.signals import Stopped, stopping_on_signals
from retinaseg.errors import UserError
from retinaseg.memory import import_for_good

UNEXPECTED = 70
COMMANDS = {
    "predict": "segment and measure photographs: one, a folder or a sheet",
    "measure": "measure corrected masks, or experts' or another tool's",
    "fit": "train a model",
    "test": "score a model on a dataset's test images",
    "validate": "the same on its validation images",
    "score": "score any tool's probability maps or masks",
    "compare": "put several results in one table and one plot",
    "crossval": "cross-validate: k-fold or leave-one-out",
    "data": "download or unpack a public dataset, and check it",
    "export": "write weights as ONNX, or as a small file to share",
    "demo": "segment a sample photograph",
}
HELP = f"""usage: retinaseg COMMAND [options]

Find the blood vessels in fundus photographs. Research software, not for diagnosis.

{chr(10).join(f"  {name:10}{purpose}" for name, purpose in COMMANDS.items())}

  retinaseg predict photos/ --out out/
  retinaseg fit --config dnet_drive.yaml
  retinaseg test --config dnet_drive.yaml

`retinaseg COMMAND --help` lists a command's options; `retinaseg --version` gives the version."""


def main(argv: list[str] | None = None) -> int:
    """Exit status: 0 all done, 1 some images were not segmented, 2 a wrong call or wrong data."""
    for stream in (sys.stdout, sys.stderr):
        # Redirected on Windows, a stream has a code page that lacks most letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    command, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(f"retinaseg {__version__}" if command == "--version" else HELP)
        return 0
    from retinaseg.cli.console import complain

    try:
        if command not in COMMANDS:
            raise UserError(f"There is no command '{command}'. Choose {', '.join(COMMANDS)}.")
        if command in SHORT_HELPS and {"-h", "--help"} & {*arguments}:
            print(SHORT_HELPS[command])
            return 0
        arguments = ["--help" if each == "--help_all" else each for each in arguments]
        with stopping_on_signals():
            return import_for_good(f"retinaseg.cli.{command}").run(arguments)
    except UserError as error:
        complain(f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        complain(f"Error: {place}{error.strerror or error}. Put that right and run this again.")
    except Stopped as stop:
        if os.environ.get("LOCAL_RANK", "0") == "0":
            complain(f"Stopped by {stop.signal.name}. {stop.advice}")
        return 128 + stop.signal
    except Exception:
        # Left to Python the status would be 1, which says that the run reached its end.
        complain(traceback.format_exc().rstrip())
        return UNEXPECTED
    return 2
