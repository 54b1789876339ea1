"""One chest as a plain 12-bit file, and the ways of changing it that the other scripts here share."""

import copy
import subprocess
import warnings

import numpy as np
import pydicom
from PIL import Image
from pydicom.dataset import Dataset
from pydicom.encaps import encapsulate, generate_frames

warnings.simplefilter("ignore")
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
pydicom.config.settings.writing_validation_mode = pydicom.config.IGNORE

TOP = 4095
# Odd, and large enough to be halved.
LEAST_WIDTH, LEAST_HEIGHT = 941, 915


def resized(pixels, width, height):
    return np.asarray(Image.fromarray(pixels.astype(np.float32)).resize((width, height), Image.BICUBIC)).clip(0, TOP)


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def table(entries, first, bits, signed=False):
    dataset = Dataset()
    dataset.add_new("LUTDescriptor", "SS" if signed else "US", [len(entries) % 2**16, first, bits])
    dataset.add_new("LUTData", "OW", np.rint(entries).astype("<u2").tobytes())
    return [dataset]


def run(*command):
    subprocess.run([str(part) for part in command], check=True, capture_output=True)


def codestream_of(image):
    return next(generate_frames(image.PixelData, number_of_frames=1))


def wrapping(image, codestream, syntax=None, **options):
    image.PixelData = encapsulate([codestream], **options)
    image["PixelData"].VR = "OB"
    image["PixelData"].is_undefined_length = True
    image.file_meta.TransferSyntaxUID = syntax or image.file_meta.TransferSyntaxUID
    return image


class Chest:
    def __init__(self, source, folder):
        self.folder = folder
        original = pydicom.dcmread(source)
        grey = original.pixel_array / (2**original.BitsStored - 1)
        grey = TOP * (1 - grey if original.PhotometricInterpretation == "MONOCHROME1" else grey)
        if original.Columns < LEAST_WIDTH:
            grey = resized(grey, LEAST_WIDTH, LEAST_HEIGHT)
            grey = grey + np.random.default_rng(1).normal(0, 6, grey.shape)
        # The ends of the range are left free for padding.
        self.grey = np.rint(grey).clip(1, TOP - 1)
        self.header = pydicom.dcmread(source, stop_before_pixels=True)
        self.header.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian

    def image(self, pixels=None, bits=12, signed=False, photometric="MONOCHROME2", **tags):
        """A tag given as None is removed, and one given as (VR, bytes) is written as it is."""
        pixels = self.grey if pixels is None else pixels
        image = copy.deepcopy(self.header)
        stored = np.rint(pixels).astype(f"{'i' if signed else 'u'}{1 if bits <= 8 else 2}")
        image.set_pixel_data(stored, photometric, 8 * stored.itemsize, generate_instance_uid=False)
        image.BitsStored, image.HighBit = bits, bits - 1
        image.WindowCenter, image.WindowWidth = 0 if signed else 2 ** (bits - 1), 2**bits
        for keyword, value in tags.items():
            tag = pydicom.tag.Tag(keyword)
            if value is None:
                image.pop(tag, None)
            elif isinstance(value, tuple):
                padded = value[1] + b" " * (len(value[1]) % 2)
                image[tag] = pydicom.dataelem.RawDataElement(tag, value[0], len(padded), padded, 0, False, True)
            else:
                setattr(image, keyword, value)
        return image

    def eight_bit(self, **tags):
        return self.image(self.grey * 255 / TOP, 8, **tags)

    def rgb(self, **tags):
        return self.image(np.dstack([self.grey * 255 / TOP] * 3), 8, photometric="RGB", **tags)

    def through(self, image, *command):
        """The file that an outside converter makes of an image."""
        source, target = self.folder / "in.tmp", self.folder / "out.tmp"
        image.save_as(source)
        run(*command, source, target)
        converted = target.read_bytes()
        source.unlink()
        target.unlink()
        return converted

    def write(self, name, image):
        path = self.folder / f"{name}.dcm"
        if isinstance(image, bytes):
            path.write_bytes(image)
        else:
            image.save_as(path)
        return path
