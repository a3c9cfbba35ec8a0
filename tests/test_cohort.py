import errno
import hashlib
import json
import os
import resource
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import call, command, contents, rows_of, spawn, succeed
from dicom_files import save_dicom
from drawing import eye, load, save

import retinaseg
from retinaseg.cohort import folder

PHOTOS = Path("photos")


@pytest.fixture
def predict(trained):
    return ("predict", PHOTOS, "--ckpt_path", trained)


def add(*names):
    for seed, name in enumerate(names):
        save(PHOTOS / name, eye(seed)[0], format="JPEG" if name.lower().endswith("jpg") else "PNG")


def test_outputs_have_the_inputs_size_and_the_stated_formats(predict, trained):
    image, label, _ = eye(0, size=400, widths=(4, 8, 20))
    save(PHOTOS / "large.png", image)
    succeed(*predict, "--out", "out", "--save", "[mask,probability]")
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == [
        *("masks", "probabilities", "results.csv", "retinaseg.json")
    ]
    row = rows_of("out")["large.png"]
    mask, probability = (load(Path("out", row[kind])) for kind in ("mask", "probability"))
    assert (mask.dtype, probability.dtype) == (np.uint8, np.uint16)
    assert mask.shape == probability.shape == label.shape
    assert set(np.unique(mask)) == {0, 255}
    # Four times the scale that the model was trained at.
    assert np.mean((mask > 0) == label) > 0.95
    method = json.loads(Path("out/retinaseg.json").read_text())
    assert np.mean((probability / 65535 > method["threshold"]) != (mask > 0)) < 1e-4
    assert method["weights_sha256"] == hashlib.sha256(trained.read_bytes()).hexdigest()
    assert method["version"] == retinaseg.__version__


def test_names_never_collide_and_stay_text(predict):
    plain = [
        "a.jpg",
        "A.JPG",
        "a.png",
        "a.1.jpg",
        "a.jpg.png",
        "left/a.jpg",
        "[red]x.png",
        "n" * 251 + ".png",
    ]
    active = ["=1+1.png", "@a.png", "-2.png", "007", "1-2"]
    add(*plain, *active, 'a;b,"c"\n.png', os.fsdecode(b"caf\xe9.png"))
    succeed(*predict, "--out", "out")
    rows = rows_of("out")
    assert set(rows) >= {*plain, *(f"./{name}" for name in active), 'a;b,"c"\n.png'}
    assert len({row["mask"].lower() for row in rows.values()}) == len(rows) == 15
    assert len(set(contents("out/masks").values())) == 15
    assert not any(cell[:1] in tuple("=+-@") for row in rows.values() for cell in row.values())


@pytest.mark.parametrize("out", ["photos/out", "photos"])
def test_outputs_inside_the_input_are_not_read_and_inputs_are_kept(predict, out):
    add("a.png", "out/b.png")
    before = contents(PHOTOS)
    for _ in range(2):
        succeed(*predict, "--out", out)
    succeed(*predict, "--out", "elsewhere")
    assert list(rows_of(out)) == list(rows_of("elsewhere")) == ["a.png", "out/b.png"]
    assert before.items() <= contents(PHOTOS).items()


def test_a_users_own_files_are_never_replaced(predict):
    add("a.png", "masks/a.png.png")
    before = contents(PHOTOS)
    call(*predict, "--out", PHOTOS, "--overwrite").refused("masks", "another --out")
    assert contents(PHOTOS) == before


def test_bad_files_get_their_rows_and_the_run_goes_on(predict):
    add("good.png", "cut.jpg", "cut.png", "huge.png")
    save_dicom(PHOTOS / "cut.dcm", eye(0)[0])
    save_dicom(PHOTOS / "cut jpeg.dcm", eye(0)[0], jpeg=True)
    save_dicom(PHOTOS / "huge.dcm", eye(0)[0], Rows=20000, Columns=6000)
    save_dicom(PHOTOS / "series.dcm", np.stack([eye(0)[0]] * 2))
    save(PHOTOS / "cut.tif", eye(0)[0])
    for path in PHOTOS.glob("cut*"):
        path.write_bytes(path.read_bytes()[: -path.stat().st_size // 5])
    png = (PHOTOS / "huge.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 10001, 10000) + png[24:29]
    (PHOTOS / "huge.png").write_bytes(
        png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    )
    for name, content in (
        ("empty.jpg", ""),
        ("phone.heic", "?"),
        ("notes.txt", "?"),
        ("._good.png", "?"),
    ):
        (PHOTOS / name).write_text(content)
    (PHOTOS / "link.png").symlink_to("gone.png")
    (PHOTOS / "loop").symlink_to(".")
    save(PHOTOS / "blank.png", np.zeros((99, 99), np.uint8))
    outcome = call(*predict, "--out", "out")
    rows = rows_of("out")
    assert outcome.status == 1
    assert outcome.out.splitlines()[-1] == (
        "13 images: 1 segmented, 0 skipped as already done, 1 rejected, 11 failed; "
        "1 files were not images."
    )
    assert rows.pop("good.png")["status"] == "ok"
    assert all(
        row["reason"] and not row["mask"] and not row["quality_score"] for row in rows.values()
    )
    assert all("100 megapixels" in rows[name]["reason"] for name in ("huge.png", "huge.dcm"))
    add("cut.jpg")
    assert "1 segmented, 1 skipped" in call(*predict, "--out", "out").out


def test_after_a_kill_only_the_rest_is_done(predict):
    add(*(f"{index}.png" for index in range(8)))
    with subprocess.Popen(command(*predict, "--out", "out")) as process:
        while len(list(Path("out").glob(".records/*.json"))) < 2 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
    done = len(list(Path("out").glob(".records/*.json")))
    assert 2 <= done < 8
    assert f"{8 - done} segmented, {done} skipped" in succeed(*predict, "--out", "out").out
    succeed(*predict, "--out", "unbroken")
    assert contents("out") == contents("unbroken")


def test_a_write_that_stops_half_way_leaves_no_part_of_a_file(predict):
    add("a.png", "b.png")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    spawn(*predict, "--out", "out", preexec_fn=small_disk).refused("File too large")
    succeed(*predict, "--out", "unbroken")
    assert contents("out").items() <= contents("unbroken").items()
    succeed(*predict, "--out", "out")
    assert contents("out") == contents("unbroken")


def test_a_full_disk_stops_the_run_and_fails_no_image(predict, monkeypatch):
    add("a.png", "b.png")
    write = folder.write_bytes

    def until_full(path, pixels):
        if path.name.startswith("b.png"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, pixels)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "write_bytes", until_full)
        call(*predict, "--out", "out").refused("No space")
    assert "1 segmented, 1 skipped" in succeed(*predict, "--out", "out").out


def test_missing_outputs_are_made_and_the_others_left(predict):
    add("a.png", "b.png")
    succeed(*predict, "--out", "out", "--save", "mask")
    kept = Path("out/masks/a.png.png").stat()
    Path("out/masks/b.png.png").write_bytes(b"")
    succeed(*predict, "--out", "out")
    succeed(*predict, "--out", "unbroken")
    assert Path("out/masks/a.png.png").stat().st_mtime_ns == kept.st_mtime_ns
    assert contents("out") == contents("unbroken")


def test_other_weights_options_or_images_are_never_mixed_in(predict):
    add("a.png", "b.png")
    succeed(*predict, "--out", "out")
    before = contents("out")
    call("predict", PHOTOS, "--out", "out").refused("weights_sha256", "--overwrite")
    call(*predict, "--out", "out", "--threshold", 0.9).refused("threshold", "0.9")
    save(PHOTOS / "b.png", eye(77)[0])
    call(*predict, "--out", "out").refused("b.png", "--overwrite")
    assert contents("out") == before
    assert "1 segmented, 1 skipped" in succeed(*predict, "--out", "out", "--overwrite").out
    for out in ("out", "fresh"):
        succeed(*predict, "--out", out, "--overwrite", "--threshold", 0.9, "--save", "[mask]")
    assert contents("out") == contents("fresh")


def test_one_file_at_a_time_adds_up(trained):
    add("a.png", "b.png")
    for name in ("a.png", "b.png"):
        succeed("predict", PHOTOS / name, "--ckpt_path", trained, "--pixel_size_um", 90)
    assert [row["pixel_size_um"] for row in rows_of("predictions").values()] == ["90.0"] * 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["missing"], ["missing"]),
        (["empty"], ["no images"]),
        ([], ["photos"]),
        (["photos", "--save", "[masks]"], ["masks", "overlay"]),
        (["photos", "--threshold", 1.5], ["between 0 and 1"]),
        (["photos", "--ckpt_path", "best"], ["dnet-drive"]),
        (["photos", "--ckpt_path", "photos/a.png"], ["not a retinaseg checkpoint"]),
        (["photos", "--form", "published"], ["CAS"]),
        (["photos", "--out", "photos/a.png"], ["is a file"]),
    ],
)
def test_a_wrong_call(options, words):
    add("a.png")
    Path("empty").mkdir()
    call("predict", *options).refused(*words)
    assert not Path("predictions").exists()
