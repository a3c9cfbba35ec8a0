"""A built wheel, used outside the checkout as the manual's walk-throughs say."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import metrics_of, spawn
from drawing import save, write_drive

PROJECT = Path(__file__).parents[1]
PAGE = (PROJECT / "docs/walkthroughs.md").read_text("utf-8")
BLOCKS = re.findall(r"```(\w+)\n(.*?) *```", re.sub(r"(?m)^   ", "", PAGE), re.DOTALL)
SHEET, SCRIPT, NETWORK = (text for kind, text in BLOCKS if kind != "sh")
COMMANDS = [
    shlex.split(line)[1:]
    for kind, text in BLOCKS
    for line in text.replace("\\\n", " ").splitlines()
    if kind == "sh"
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", root]
    subprocess.run(build, cwd=PROJECT, check=True)
    zipfile.ZipFile(next(root.glob("*.whl"))).extractall(root / "site")
    return root / "site"


@pytest.fixture
def run(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    assert str(site) in python("import retinaseg; print(retinaseg)")

    def succeed(*words):
        outcome = spawn(*words, env=os.environ)
        assert outcome.status == 0, outcome.out + outcome.err

    return succeed


def python(script):
    return subprocess.check_output([sys.executable, "-c", script], text=True)


def test_from_photographs_to_a_table(run, site, retina):
    assert 0 < sum(path.stat().st_size for path in site.rglob("*.pt")) < 35e6
    Path("cohort.csv").write_text(SHEET)
    save(Path("photos/0001.jpg"), retina, quality=95)
    save(Path("photos/0002.jpg"), retina[:, ::-1], quality=95)
    run(*COMMANDS[0])
    assert b"makeViewer" in Path("study/report.html").read_bytes()
    Path("study/review.csv").write_text("image,review_decision\nphotos/0002.jpg,exclude")
    run(*COMMANDS[1])
    assert re.search(r"count +1\.0+ +1\.0+ +1\.0+", python(SCRIPT))


def test_from_a_new_network_to_a_comparison(run, monkeypatch):
    monkeypatch.delenv("RETINASEG_DATA")
    write_drive(Path("data/DRIVE"), [1, 2, *range(21, 26)])
    Path("my_net.py").write_text(NETWORK)
    fit, *others = COMMANDS[2:]
    run(*fit, "--trainer.max_epochs=1")
    for words in others:
        run(*words)
    row = next(
        line for line in Path("comparison/comparison.md").read_text().splitlines() if "mine" in line
    )
    assert f"{metrics_of('mine')['fov']['f1']:.4f}" in row


def test_a_researchers_own_work(run, tmp_path_factory):
    """tests/installed/ runs only here, from a copy that cannot reach the checkout's package."""
    copy = tmp_path_factory.mktemp("outside") / "tests"
    shutil.copytree(PROJECT / "tests", copy, ignore=shutil.ignore_patterns("__pycache__"))
    words = [sys.executable, "-m", "pytest", "-q", "--tb=short", "installed"]
    done = subprocess.run(words, cwd=copy, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
