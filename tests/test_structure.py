"""The rules of docs/architecture.md."""

import ast
import re
from pathlib import Path

import lightning
from lightning.pytorch.callbacks import RichProgressBar
from lightning.pytorch.cli import LightningCLI

PROJECT = Path(__file__).parents[1]
PACKAGE = PROJECT / "retinaseg"
SOURCES = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}" for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


def test_imports_point_down_the_documented_list():
    page = (PROJECT / "docs/architecture.md").read_text("utf-8")
    rows = re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)
    levels = {name: n for n, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}
    levels |= {"__init__": -1, "__main__": -1, "__version__": len(rows)}
    for path, tree in SOURCES.items():
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        used = {name.split(".")[1] for name in imports(tree) if name.startswith("retinaseg.")}
        assert [name for name in used if levels[name] < levels[own]] == [], path


def test_no_private_name_of_lightning_is_used_or_overridden():
    trainer = lightning.Trainer(accelerator="cpu", strategy="ddp", logger=False)
    owners = (
        trainer,
        trainer.strategy,
        LightningCLI,
        RichProgressBar(),
        lightning.LightningModule(),
    )
    private = {name for owner in owners for name in dir(owner) if re.match("_[a-z]", name)}
    assert {"_parse_ckpt_path", "_ddp_kwargs"} <= private
    for path, tree in SOURCES.items():
        if any(name.startswith(("lightning", "retinaseg.cli")) for name in imports(tree)):
            nodes = list(ast.walk(tree))
            used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
            used |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
            assert not used & private, path


def test_tests_import_helpers_and_not_each_other():
    for path in Path(__file__).parent.glob("*.py"):
        names = imports(ast.parse(path.read_text("utf-8")))
        assert not [name for name in names if name.startswith("test_")], path
