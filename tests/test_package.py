import inspect
import subprocess
import sys
from pathlib import Path

from conftest import call, succeed
from drawing import eye, load, save, write_drive

import retinaseg


def imported_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_light_commands_import_no_torch_and_the_api_no_lightning():
    calls = "main(['--help']); main(['--version']); assert main(['data', 'stare']) == 0"
    assert "torch" not in imported_by(f"from retinaseg.cli.main import main; {calls}")
    api = imported_by("import numpy, retinaseg; retinaseg.load().segment(numpy.eye(64)).mask")
    assert "torch" in api
    assert not api & {"lightning", "albumentations", "torchmetrics"}


def test_score_and_compare_import_no_torch():
    write_drive(Path("drive"), [1, 2])
    for number in (1, 2):
        save(Path(f"maps/{number:02}.png"), eye(number + 1)[1])
    calls = [f"score maps --dataset drive --root drive --out {out}" for out in "ab"] + [
        "compare a b"
    ]
    script = (
        f"from retinaseg.cli.main import main; assert not any(main(c.split()) for c in {calls})"
    )
    assert "torch" not in imported_by(script)


def test_the_apis_signatures_can_be_inspected():
    for function in (retinaseg.load, retinaseg.analyse, retinaseg.predict):
        assert "weights" in inspect.signature(function).parameters


def test_an_unknown_command():
    call("train").refused("train", "fit")


def test_the_demo_says_where_its_pictures_are():
    assert "demo/overlays" in succeed("demo").out
    assert load("demo/masks/retina.jpg.png").shape == (1411, 1411)
