"""No command replaces what a user made or changed."""

import csv
from pathlib import Path

import numpy as np
import pytest
from conftest import call, contents, rows_of, succeed
from drawing import eye, fine_eye, load, save, write_own

from retinaseg.cohort import listing

MASK, TABLE = Path("out/masks/0.png.png"), Path("out/results.csv")


def add(*seeds):
    for seed in seeds:
        save(Path(f"photos/{seed}.png"), fine_eye(seed)[0])


@pytest.fixture
def predict(trained):
    add(0, 1)
    words = ("predict", "photos", "--ckpt_path", trained, "--out=out")
    succeed(*words)
    return words


def edit_table(change, **dialect):
    rows = change(list(rows_of("out").values()))
    with TABLE.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)


def test_a_corrected_mask_is_kept_measured_and_shown(predict):
    before, original, mask = rows_of("out"), contents("out"), load(MASK)
    corrected = mask * (np.arange(len(mask)) < 220)[:, None]
    kept = save(MASK, np.dstack([corrected] * 3)).read_bytes()
    add(2)
    assert "2 segmented, 1 skipped" in succeed(*predict).out
    after = rows_of("out")
    assert MASK.read_bytes() == kept
    share = [float(rows["0.png"]["vessel_density_fraction"]) for rows in (after, before)]
    assert share[0] / share[1] == pytest.approx(corrected.sum() / mask.sum(), rel=0.02)
    assert "corrected" in after["0.png"]["notes"]
    assert after["1.png"] == before["1.png"]
    assert not load("out/report/0.png.png")[530:].any()
    assert "3 skipped" in succeed(*predict).out
    MASK.unlink()
    succeed(*predict)
    assert rows_of("out")["0.png"] == before["0.png"]
    assert contents("out")["overlays/0.png.jpg"] == original["overlays/0.png.jpg"]


def test_a_correction_that_cannot_be_used_is_named_and_kept(predict):
    kept = save(MASK, load(MASK)[1:]).read_bytes()
    assert call(*predict).status == 1
    row = rows_of("out")["0.png"]
    assert ("was changed" in row["reason"], row["vessel_density_fraction"]) == (True, "")
    assert MASK.read_bytes() == kept


def test_an_annotated_overlay_and_a_users_own_mask_stay(predict):
    mine = {Path("out/overlays/0.png.jpg"): b"drawn on", Path("out/masks/2.png.png"): b"mine"}
    for path, content in mine.items():
        path.write_bytes(content)
    save(MASK, np.roll(load(MASK), 1))
    add(2)
    assert "masks/2.png.png is there" in call(*predict).err
    assert {path: path.read_bytes() for path in mine} == mine


def test_an_added_column_follows_its_rows(predict):
    edit_table(lambda rows: [{"âge": f"{row['image'][0]},5"} | row for row in rows[::-1]])
    for seed in (2, 3):
        add(seed)
        succeed(*predict)
    succeed(*predict, "--threshold=0.3", "--overwrite")
    assert [row["âge"] for row in rows_of("out").values()] == ["0,5", "1,5", "", ""]


@pytest.mark.parametrize(
    ("change", "dialect", "cause"),
    [
        (lambda rows: rows[:1], {}, "removed"),
        (lambda rows: [row | {"quality_score": "0.1"} for row in rows], {}, "quality_score"),
        (lambda rows: [row | {"age": "7"} for row in rows], {"delimiter": ";"}, "commas"),
    ],
)
def test_any_other_edit_of_the_table_stops_the_run(predict, change, dialect, cause):
    edit_table(change, **dialect)
    before = contents("out")
    add(2)
    call(*predict).refused("results.csv", cause, "--overwrite")
    assert contents("out") == before
    succeed(*predict, "--overwrite")
    assert len(rows_of("out")) == 3


def test_a_users_report_stays(predict):
    report = Path("out/report.html")
    for content in (report.read_bytes() + b"<p>Checked", b"mine"):
        report.write_bytes(content)
        call(*predict).refused("report.html", "--overwrite")
        succeed(*predict, "--save=mask")
        assert report.read_bytes() == content


@pytest.mark.parametrize("name", ["scores.csv", "curves.png", "pictures/mine.txt"])
def test_scoring_replaces_nothing(name, trained, tiny):
    write_own(Path("own"), 2)
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("mine")
    commands = [
        ("test", "--ckpt_path", trained, "--data.dataset=folder"),
        ("score", "own/labels", "--dataset=folder"),
    ]
    for words in commands + [("crossval", "--config", tiny)] * ("/" not in name):
        call(*words, "--data.root=own", "--out=out").refused(name.split("/")[0], "--overwrite")
    assert contents("out") == {name: b"mine"}


def test_an_awkward_entry_is_one_row(predict, monkeypatch):
    Path("photos/loop.png").symlink_to("loop.png")
    for name in ("a.png", "a.png.png/b.png", "0.png.png/c.png"):
        save(Path("photos", name), eye(9)[0])
    real = listing.sha256_of_file

    def denied(path):
        if path.name == "1.png":
            raise PermissionError(13, "Permission denied", str(path))
        return real(path)

    monkeypatch.setattr(listing, "sha256_of_file", denied)
    assert call(*predict).status == 1
    rows = rows_of("out")
    assert [name for name in rows if rows[name]["status"] != "ok"] == [
        "0.png.png/c.png",
        "loop.png",
    ]
    assert len(rows) == 6


def test_a_table_that_is_open_elsewhere_is_named(predict, monkeypatch):
    real = Path.replace

    def locked(scratch, path):
        if path.name == TABLE.name:
            raise PermissionError(13, "Access is denied", str(scratch), None, str(path))
        return real(scratch, path)

    monkeypatch.setattr(Path, "replace", locked)
    call(*predict).refused("results.csv: Access is denied", "open in another program")
