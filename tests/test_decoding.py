"""Each way of storing pixels reads as those pixels, or is refused with its true cause."""

import io
from pathlib import Path

import gdcm
import numpy as np
import pydicom
import pytest
import tifffile
from dicom_files import save_dicom
from drawing import eye, save
from PIL import Image, ImageOps

from retinaseg import UnreadableImage
from retinaseg.imaging.dicom import read_header
from retinaseg.imaging.reading import read_image

EYE = eye(0)[0]
DEEP, PLANES = EYE.astype(np.uint16) * 257, EYE.transpose(2, 0, 1)
TIFF = Path("a.tif")


def jpeg(**options):
    buffer = io.BytesIO()
    Image.fromarray(EYE).save(buffer, "JPEG", quality=95, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (np.float32(EYE / 255), {"photometric": "rgb"}, np.float32(EYE / 255)),
        (DEEP.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, DEEP),
        (DEEP, {"byteorder": ">", "bigtiff": True, "tile": (32, 32)}, DEEP),
        *((EYE, {"compression": name}, EYE) for name in ("lzma", "zstd", "lzw", "packbits")),
        (~DEEP[..., 1], {"photometric": "miniswhite"}, DEEP[..., [1, 1, 1]]),
        (PLANES, {"imagej": True, "metadata": {"axes": "CYX", "mode": "composite"}}, EYE),
        (PLANES, {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CYX"}}, EYE),
    ],
)
def test_a_tiff_gives_its_pixels(stored, options, expected):
    tifffile.imwrite(TIFF, stored, **options)
    assert np.array_equal(read_image(TIFF), expected)


def test_a_tiffs_preview_is_passed_over():
    with tifffile.TiffWriter(TIFF) as file:
        file.write(EYE[::4, ::4], subfiletype=1)
        file.write(EYE)
    assert np.array_equal(read_image(TIFF), EYE)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_pillows(suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save(Path(f"a.{suffix}"), EYE, exif=exif, lossless=True)
    assert np.array_equal(read_image(path), ImageOps.exif_transpose(Image.open(path)))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "grey.png", "palette.gif"])
def test_what_is_transparent_is_black(name):
    alpha = np.full(EYE.shape[:2], 255, np.uint8)
    alpha[40:50] = 0
    if name == "palette.gif":
        save(Path(name), np.where(alpha, 99, 200).astype(np.uint8), transparency=200)
    else:
        colours = EYE[..., 0] if name == "grey.png" else EYE
        save(Path(name), np.dstack([colours, alpha]), lossless=True, exact=True)
    pixels = read_image(Path(name))
    assert not pixels[40:50].any()
    assert pixels[55, 50].all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp", "ppm", "gif", "webp", "jp2"])
def test_a_file_that_lost_bytes_is_refused(suffix):
    path = save(Path(f"a.{suffix}"), EYE, quality=95)
    whole = path.read_bytes()
    cut = len(whole) * 7 // 10
    for content in (whole[:cut], whole[:cut] + whole[-2:], whole[:cut] + whole[cut + 300 :]):
        path.write_bytes(content)
        with pytest.raises(UnreadableImage, match="damaged"):
            read_image(path)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.tif", lambda p: Image.fromarray(EYE).convert("LAB").save(p), "not supported"),
        ("a.tif", lambda p: tifffile.imwrite(p, PLANES, photometric="minisblack"), "3 pages"),
        ("a.tif", lambda p: tifffile.imwrite(p, np.stack([EYE] * 2)), "2 pages"),
        ("a.nef", lambda p: tifffile.imwrite(p, EYE), "not supported"),
        ("a.pcx", lambda p: save(p, EYE), "not supported"),
        ("a.png", lambda p: p.touch(), "empty"),
        ("a.dcm", lambda p: save_dicom(p, EYE, PixelSpacing=[0.2, 0.15]), "not square"),
    ],
)
def test_a_whole_file_that_cannot_be_used_is_not_called_damaged(name, write, cause):
    write(Path(name))
    with pytest.raises(UnreadableImage, match=cause) as caught:
        read_image(Path(name))
    assert "damaged" not in str(caught.value)


@pytest.mark.parametrize(
    "syntax", ["JPEGLosslessProcess14_1", "JPEGLSLossless", "JPEG2000Lossless", "RLELossless"]
)
def test_compressed_dicom(syntax):
    save_dicom(Path("plain.dcm"), EYE)
    reader, change, writer = (
        gdcm.ImageReader(),
        gdcm.ImageChangeTransferSyntax(),
        gdcm.ImageWriter(),
    )
    reader.SetFileName("plain.dcm")
    reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
    change.SetInput(reader.GetImage())
    change.Change()
    writer.SetFileName("a.dcm")
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    writer.Write()
    assert pydicom.dcmread("a.dcm").file_meta.TransferSyntaxUID.is_compressed
    assert np.array_equal(read_image(Path("a.dcm")), EYE)


def test_a_dicoms_jpeg_is_read_as_a_jpeg_file_is():
    path, whole = Path("a.dcm"), jpeg(subsampling=1)
    marked = whole[:2] + b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x01" + whole[2:]
    save_dicom(path, EYE, jpeg=True, PixelData=pydicom.encaps.encapsulate([marked]))
    assert np.array_equal(read_image(path), Image.open(io.BytesIO(whole)))
    lossy = pydicom.encaps.encapsulate([whole[:2000] + whole[2300:]])
    save_dicom(path, EYE, jpeg=True, PixelData=lossy)
    with pytest.raises(UnreadableImage, match="damaged"):
        read_image(path)


def test_a_spacing_counts_only_where_it_is_the_retinas():
    path = Path("a.dcm")
    save_dicom(path, EYE, PixelSpacing=[0.13, 0.13])
    assert read_header(path).pixel_size_um == pytest.approx(130)
    save_dicom(
        path, EYE, PixelSpacing=[0.13] * 2, SOPClassUID=pydicom.uid.SecondaryCaptureImageStorage
    )
    assert read_header(path).pixel_size_um is None
