"""Each command's help is short, and true."""

import contextlib
import re

import pytest

from retinaseg.cli.main import main


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("fit", "--data.root"),
        ("validate", "--data.images"),
        ("measure", "--photos"),
        ("test", "--threshold"),
        ("predict", "--save"),
        ("export", "--out"),
    ],
)
def test_help(name, option, capsys):
    with contextlib.suppress(SystemExit):
        main([name, "--help"])
    short = capsys.readouterr().out
    assert option in short
    assert len(short.splitlines()) < 48
    if "--help_all" in short:
        with pytest.raises(SystemExit, match="0"):
            main([name, "--help_all"])
        whole = capsys.readouterr().out
        named = set(re.findall(r"--[\w.]*\w", short)) - {"--help_all"}
        assert not [each for each in named if each not in whole and not each.startswith("--model")]
