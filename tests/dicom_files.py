"""Ophthalmic photographs as DICOM, with a patient who must never show in an output."""

import io

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

PATIENT = {"PatientName": "Zzyzx^Qwerty", "PatientID": "SECRET4711", "PatientBirthDate": "19310704"}


def save_dicom(path, pixels, interpretation="RGB", bits=8, jpeg=False, **fields):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.Modality = "OP"
    dataset.set_pixel_data(np.ascontiguousarray(pixels), interpretation, bits)
    if jpeg:
        buffer = io.BytesIO()
        Image.fromarray(pixels).save(buffer, "JPEG", quality=95, subsampling=1)
        dataset.PixelData = encapsulate([buffer.getvalue()])
        dataset["PixelData"].is_undefined_length = True
        dataset.PhotometricInterpretation = "YBR_FULL_422"
        dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.update(PATIENT | fields)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
