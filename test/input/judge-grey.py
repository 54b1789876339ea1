"""How far Hilum's greys lie from pydicom's: judge-grey.py CASES.json.

Each case is {dicom, pixels, frame, width, height}.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi, apply_windowing

warnings.simplefilter("ignore")


def shown(image):
    pixels = image.pixel_array
    if image.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(pixels, image).mean(axis=2) / 65535
    if pixels.ndim == 3:
        return pixels @ [0.299, 0.587, 0.114] / 255
    values = apply_modality_lut(pixels, image)
    if "VOILUTSequence" in image:
        grey = apply_voi(values.astype(int), image) / (2 ** image.VOILUTSequence[0].LUTDescriptor[2] - 1)
    else:
        black, white = apply_windowing(np.array([-1e12, 1e12]), image)
        grey = (apply_windowing(values, image) - black) / (white - black)
    shape = image.get("PresentationLUTShape")
    return 1 - grey if (shape == "INVERSE" if shape else image.PhotometricInterpretation == "MONOCHROME1") else grey


def errors(case):
    x, y, across, down = (case["frame"][key] for key in ("x", "y", "width", "height"))
    factor = across // case["width"]
    cells = shown(pydicom.dcmread(case["dicom"], force=True))[y : y + down, x : x + across]
    expected = cells.reshape(case["height"], factor, case["width"], factor).mean(axis=(1, 3))
    difference = np.abs(np.fromfile(case["pixels"], "<f4") - expected.ravel())
    return {"mean": difference.mean(), "max": difference.max()}


print(json.dumps([errors(case) for case in json.loads(Path(sys.argv[1]).read_text())]))
