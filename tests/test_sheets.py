"""`predict` from a sheet, and pixel sizes."""

import csv
import unicodedata
from pathlib import Path

import cv2
import openpyxl
import pytest
from conftest import call, rows_of, succeed
from drawing import eye, fine_eye, save

from retinaseg.sheets import read_sheet

SHEET = [
    ["image", "participant", "eye", "pixel_size_um", "Note", "sphere"],
    ["photos/a.png", "007", "OD", "30", "=1+1", "-1.50"],
    ["photos\\René.png", "008", "", "0.03", 'says "no", twice', "+2"],
    ["photos/gone.png", "009", "", "", "", ""],
    ["../elsewhere/a.png", "010", "", "", "", ""],
]


def write_sheet(path, rows=SHEET, encoding="utf-8", **dialect):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


@pytest.fixture
def predict(trained):
    return lambda *words: call("predict", *words, "--ckpt_path", trained, "--save=measures")


def test_a_sheets_columns_come_along(predict):
    for name in ("study/photos/a.png", "elsewhere/a.png"):
        save(Path(name), fine_eye(0)[0])
    save(Path(unicodedata.normalize("NFD", "study/photos/René.png")), fine_eye(1)[0])
    assert predict(write_sheet(Path("study/cohort.csv"))).status == 1
    rows = rows_of("predictions")
    first, second = rows["photos/a.png"], rows["photos/René.png"]
    typed = [first[name] for name in ("participant", "sheet_eye", "Note", "sphere")]
    assert typed == ["007", "OD", "'=1+1", "-1.50"]
    pixels = float(first["mean_width_fov_diameters"]) * float(first["fov_diameter_px"])
    assert float(first["mean_width_um"]) == pytest.approx(30 * pixels, rel=1e-4)
    assert (second["mean_width_um"], second["Note"]) == ("", SHEET[2][4])
    assert "a pixel of 0.03 µm" in second["notes"]
    assert (rows["photos/gone.png"]["status"], rows["photos/gone.png"]["participant"]) == (
        "failed",
        "009",
    )
    assert "identical to ../elsewhere/a.png" in first["notes"]
    assert "identical to photos/a.png" in rows["../elsewhere/a.png"]["notes"]

    mended = [SHEET[0], [*SHEET[1][:1], "7b", *SHEET[1][2:]], [*SHEET[2][:3], "31,5", "", ""]]
    assert predict(write_sheet(Path("study/cohort.csv"), mended)).status == 0
    rows = rows_of("predictions")
    assert (rows["photos/a.png"]["participant"], rows["photos/René.png"]["pixel_size_um"]) == (
        "7b",
        "31.5",
    )


def test_outputs_stay_in_their_folder_wherever_a_sheet_points(trained):
    photo = save(Path("a.png"), eye(0)[0]).resolve()
    sheet = write_sheet(Path("study/cohort.csv"), [["image"], ["../a.png"], [photo]])
    succeed("predict", sheet, "--ckpt_path", trained, "--out=study/out", "--save=mask")
    assert {path.parent.as_posix() for path in Path().rglob("*.png")} == {".", "study/out/masks"}


@pytest.mark.parametrize(
    "options",
    [{"encoding": "utf-8-sig"}, {"delimiter": ";"}, {"delimiter": "\t"}, {"lineterminator": "\r"}],
    ids=str,
)
def test_a_sheet_however_saved(options):
    rows = read_sheet(
        write_sheet(Path("a.csv"), [["Our cohort, 2026"], [], *SHEET, [""] * 6], **options)
    )
    assert [[*row.cells.values()] for row in rows] == SHEET[1:]


def test_a_workbook_reads_as_it_looks():
    book = openpyxl.Workbook()
    book.active.append([" Image ", "participant", "Pixel size um", None])
    book.active.append(["a.png", 7, 6.5])
    book.active["B2"].number_format = "000"
    book.save("a.xlsx")
    [row] = read_sheet(Path("a.xlsx"))
    assert (row["image"], row["participant"], row.number("pixel_size_um")) == ("a.png", "007", 6.5)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"file\na.png", ["no column `image`"]),
        (b"image\n", ["no images"]),
        (b"image,age\n,3\na.png,4\na.png,5", ["line 2", "line 4", "repeats"]),
        (b"image,age,Age\na.png,1,2", ["two columns"]),
        (b"image,age\na.png,1,5", ["line 2", "no column name"]),
        (b'image,note\na.png,"open\nb.png,x', ["quotes"]),
        ("image\nRené.png".encode("cp1252"), ["UTF-8"]),
    ],
)
def test_a_wrong_sheet_is_named(predict, content, words):
    Path("cohort.csv").write_bytes(content)
    predict("cohort.csv").refused("cohort.csv", *words)
    assert not Path("predictions").exists()


def test_one_pixel_size_must_be_possible_and_fit_every_photograph(predict):
    image = fine_eye(0)[0]
    save(Path("photos/a.png"), image)
    predict("photos", "--pixel_size_um=0.03").refused("millimetres, give 30")
    predict("photos", "--pixel_size_um=30000").refused("nanometres, give 30")
    save(Path("photos/b.png"), cv2.resize(image, None, fx=2, fy=2))
    predict("photos", "--pixel_size_um=30").refused("a.png", "b.png", "sheet")
    assert not Path("predictions").exists()
