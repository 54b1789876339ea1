"""Writes files that must be turned away, and prints the reason code for each: refusals.py SOURCE.dcm FOLDER.

It also writes, under `good`, a small chest in each encoding, for the tests to damage.
"""

import io
import json
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pydicom
from chest import TOP, Chest, codestream_of, item, resized, run, table, wrapping
from pydicom import uid

chest = Chest(sys.argv[1], Path(sys.argv[2]))
chest.grey = np.rint(resized(chest.grey, 301, 290))
grey, image, through = chest.grey, chest.image, chest.through
random = np.random.default_rng(7)


def saved(dataset):
    buffer = io.BytesIO()
    dataset.save_as(buffer)
    return buffer.getvalue()


def high_throughput():
    source, target = chest.folder / "in.pgm", chest.folder / "out.j2c"
    source.write_bytes(f"P5\n301 290\n{TOP}\n".encode() + grey.astype(">u2").tobytes())
    run("ojph_compress", "-i", source, "-o", target, "-reversible", "true")
    dataset = wrapping(image(), target.read_bytes(), uid.HTJ2KLossless)
    source.unlink()
    target.unlink()
    return saved(dataset)


with_sequences = image(
    VOILUTSequence=table(np.arange(256) * 257, 0, 16), AnatomicRegionSequence=[item(CodeMeaning="Chest")]
)
GOOD = {
    "explicit": through(with_sequences, "dcmconv", "-e"),
    "implicit": through(with_sequences, "dcmconv", "+ti"),
    "big-endian": through(with_sequences, "dcmconv", "+tb"),
    "deflated": through(image(), "dcmconv", "+td"),
    "rle": through(image(), "dcmcrle"),
    "jpeg-baseline": through(chest.eight_bit(), "dcmcjpeg", "+eb"),
    "jpeg-12-bit": through(image(), "dcmcjpeg", "+ee"),
    "jpeg-lossless": through(image(), "dcmcjpeg", "+e1"),
    "jpeg-ls": through(image(), "dcmcjpls"),
    "j2k": through(image(), "gdcmconv", "--j2k"),
    "htj2k": high_throughput(),
}
CODED = [name for name in GOOD if "j" in name]


def altered(name, change=lambda stream: stream, syntax=None, **tags):
    dataset = pydicom.dcmread(io.BytesIO(GOOD[name]))
    dataset.update(tags)
    return wrapping(dataset, change(codestream_of(dataset)), syntax)


def uncounted_frames(*command):
    dataset = pydicom.dcmread(io.BytesIO(through(image(np.stack([grey, grey[::-1]])), *command)))
    del dataset.NumberOfFrames
    return dataset


def overwritten(stream, patch):
    at = len(stream) // 3
    return stream[:at] + patch + stream[at + len(patch) :]


def before_pixels(elements):
    plain = saved(image())
    at = plain.index(b"\xe0\x7f\x10\x00")
    return plain[:at] + elements + plain[at:]


def nested(depth):
    opening = struct.pack("<HH2sHIHHI", 0x41, 0x1000, b"SQ", 0, 2**32 - 1, 0xFFFE, 0xE000, 2**32 - 1)
    return opening * depth + struct.pack("<HHIHHI", 0xFFFE, 0xE00D, 0, 0xFFFE, 0xE0DD, 0) * depth


def with_seam():
    """What a changed DC difference leaves: every block from one on is brighter."""
    y, x = np.indices(grey.shape)
    return image(grey * 0.7 + 1000 * (y // 8 * 100 + x // 8 > 3010))


def deflate_bomb(mebibytes):
    meta = GOOD["deflated"][: 144 + struct.unpack_from("<I", GOOD["deflated"], 140)[0]]
    deflater = zlib.compressobj(wbits=-15)
    return (
        meta
        + (deflater.compress(bytes(2**24)) + deflater.flush(zlib.Z_FULL_FLUSH)) * (mebibytes // 16)
        + deflater.flush()
    )


colour = np.dstack([grey * 255 / TOP, 255 - grey * 255 / TOP, np.zeros_like(grey)])
CASES = {
    "lateral-view": [
        image(ViewPosition="LL"),
        image(ViewPosition=None, ViewCodeSequence=[item(CodeMeaning="lateral")]),
    ],
    "other-body-part": [image(BodyPartExamined="KNEE")],
    "other-modality": [image(Modality="CT"), image(Modality=None, SOPClassUID=uid.MRImageStorage)],
    "no-pixels": [image(PixelData=None), image(PixelData=b"")],
    "multi-frame": [
        image(np.stack([grey, grey])),
        uncounted_frames("dcmcrle"),
        uncounted_frames("dcmcjpeg", "+e1", "-ot", "+fs", 16),
        uncounted_frames("dcmcjpls"),
        uncounted_frames("gdcmconv", "--j2k"),
    ],
    "for-processing": [
        image(PresentationIntentType="FOR PROCESSING"),
        image(SOPClassUID=uid.DigitalXRayImageStorageForProcessing),
    ],
    "child": [image(PatientAge="015Y"), image(PatientBirthDate="20200101")],
    "not-human": [image(PatientSpeciesDescription="Canis lupus familiaris")],
    "own-output": [image(Manufacturer="Hilum")],
    "too-small": [image(grey[:64, :64])],
    "colour-image": [image(colour, 8, photometric="RGB")],
    "blank-image": [image(grey * 0), image(grey * 0 + TOP), image(grey * 0 + 900, WindowCenter=None, WindowWidth=None)],
    "noise-image": [
        image(random.integers(0, TOP, (1024, 1024))),
        image(random.normal(2000, 3, grey.shape), WindowCenter=None, WindowWidth=None),
    ],
    "empty-file": [b""],
    "unknown-format": [b"name,age\n" * 40, bytes(4096), random.bytes(4096)],
    "truncated": [
        *(file[: len(file) * 3 // 4] for file in GOOD.values()),
        *(altered(name, lambda stream: stream[: len(stream) * 3 // 4]) for name in ["rle", *CODED]),
        image(Rows=8000, Columns=8000),
        altered("rle", Rows=8000, Columns=8000),
        before_pixels(struct.pack("<HH2sHI", 0x41, 0x1000, b"OB", 0, 2**32 - 2)),
    ],
    "corrupt-header": [image(Rows=None), image(Columns=0), image(Columns=250), image(BitsAllocated=8)],
    "corrupt-pixels": [
        *(altered(name, Columns=300) for name in CODED),
        altered(
            "j2k",
            lambda stream: (
                stream[:8]
                + struct.pack(">II", 60000, 60000)
                + stream[16:24]
                + struct.pack(">II", 60000, 60000)
                + stream[32:]
            ),
        ),
        altered("jpeg-ls", lambda stream: b"junk" + stream),
        altered("jpeg-baseline", lambda stream: stream[:2] + b"\xff\x01\x00\x02" + stream[2:]),
        *(altered(name, lambda stream: overwritten(stream, b"\x55" * 64)) for name in ["jpeg-baseline", "jpeg-12-bit"]),
        through(with_seam(), "dcmcjpeg", "+ee", "+q", 95),
        overwritten(saved(image()), bytes(2**14)),
        saved(image())[:-50_000] + bytes(50_000),
    ],
    "truncated|corrupt-pixels": [
        *(altered(name, lambda stream: stream[: len(stream) // 2] + b"\xff\xd9") for name in CODED),
        *(altered(name, lambda stream: stream[: len(stream) // 2] + stream[-2000:]) for name in ["rle", *CODED]),
        *(altered(name, lambda stream: overwritten(stream, bytes(2048))) for name in ["rle", *CODED]),
        *(altered(name, lambda stream: overwritten(stream, random.bytes(2048))) for name in ["rle", *CODED]),
    ],
    "unsupported-encoding": [altered("rle", syntax=uid.MPEG2MPML), image(BitsAllocated=32)],
    "over-limit": [
        image(Rows=65535, Columns=65535),
        before_pixels(nested(33)),
        before_pixels(nested(100_000)),
        before_pixels(struct.pack("<HH2sH", 0x41, 0x1000, b"LO", 0) * 2_000_001),
        altered("j2k", lambda stream: stream[:24] + struct.pack(">II", 1, 1) + stream[32:]),
        deflate_bomb(1024),
        deflate_bomb(48),
    ],
}

(chest.folder / "good").mkdir()
for name, file in {**GOOD, "nested": before_pixels(nested(32))}.items():
    chest.write(f"good/{name}", file)
expected = {}
for codes, files in CASES.items():
    for index, file in enumerate(files):
        name = f"{codes.replace('|', '-or-')}-{index}"
        chest.write(name, file)
        expected[name] = codes.split("|")
print(json.dumps(expected))
