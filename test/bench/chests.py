"""Writes one real chest at several sizes and in several encodings, for the benchmark: chests.py SOURCE.dcm FOLDER."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image
from pydicom.uid import JPEG2000Lossless, JPEGLSLossless

WIDTHS = (1024, 2048, 3000, 4300)
BITS = 12
# Enlarging smooths away the quantum noise that makes a real radiograph slow to decode, so it is put back.
NOISE = 12

source, folder = sys.argv[1], Path(sys.argv[2])
original = pydicom.dcmread(source)
grey = Image.fromarray(original.pixel_array.astype(np.float32) * 2.0 ** (BITS - original.BitsStored))
for width in WIDTHS:
    pixels = np.asarray(grey.resize((width, width), Image.BICUBIC))
    pixels = (pixels + np.random.default_rng(width).normal(0, NOISE, pixels.shape)).clip(0, 2**BITS - 1)
    plain = folder / f"uncompressed-{width}.dcm"
    image = pydicom.dcmread(source, stop_before_pixels=True)
    image.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    image.set_pixel_data(pixels.astype(np.uint16), image.PhotometricInterpretation, BITS)
    image.WindowCenter, image.WindowWidth = 2 ** (BITS - 1), 2**BITS
    image.save_as(plain, enforce_file_format=True)
    for name, syntax in (("jpeg2000", JPEG2000Lossless), ("jpeg-ls", JPEGLSLossless)):
        image = pydicom.dcmread(plain)
        image.compress(syntax)
        image.save_as(folder / f"{name}-{width}.dcm")
    subprocess.run(["dcmcjpeg", "+e1", plain, folder / f"lossless-jpeg-{width}.dcm"], check=True)
