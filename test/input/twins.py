"""Saves one chest in every way that archives do: twins.py SOURCE.dcm FOLDER [PATTERN].

A name starts with the twin's kind. `exact` holds the same greys, `lossy` nearly so, and `worked` needs its frame or
window worked out. A `turned` twin lies the wrong way.
"""

import io
import json
import re
import sys
from pathlib import Path

import numpy as np
import pydicom
from chest import TOP, Chest, codestream_of, item, resized, run, table, wrapping
from pydicom import uid

chest = Chest(sys.argv[1], Path(sys.argv[2]))
grey, image, eight_bit, rgb, through = (chest.grey, chest.image, chest.eight_bit, chest.rgb, chest.through)
height, width = grey.shape
random = np.random.default_rng(5)
NO_WINDOW = {"WindowCenter": None, "WindowWidth": None}
LEFT, ABOVE = 117, 75
MARGINS = ((ABOVE, 52), (LEFT, 90))


def compressed(dataset, syntax, **options):
    dataset.compress(syntax, generate_instance_uid=False, **options)
    return dataset


def refragmented(file, **options):
    dataset = pydicom.dcmread(io.BytesIO(file)) if isinstance(file, bytes) else file
    return wrapping(dataset, codestream_of(dataset), **options)


def with_padded_scan(file):
    dataset = pydicom.dcmread(io.BytesIO(file))
    return wrapping(dataset, codestream_of(dataset).rpartition(b"\xff\xd9")[0] + b"\0\0\xff\xd9")


def by_encoder(program, suffix, syntax, *options):
    source, target = chest.folder / "in.pgm", chest.folder / f"out.{suffix}"
    source.write_bytes(f"P5\n{width} {height}\n{TOP}\n".encode() + grey.astype(">u2").tobytes())
    run(program, "-i", source, "-o", target, *options)
    dataset = wrapping(image(), target.read_bytes(), syntax)
    source.unlink()
    target.unlink()
    return dataset


def signed(**tags):
    return image(grey - 2048, signed=True, **tags)


def with_stray_bits(values):
    return values.astype(int) & TOP | random.integers(0, 16, grey.shape) << 12


def framed(fill, **tags):
    """The chest within a border, which is one value or is cut from a picture."""
    pixels = np.broadcast_to(fill, np.pad(grey, MARGINS).shape).astype(float)
    pixels[ABOVE : ABOVE + height, LEFT : LEFT + width] = grey
    return image(pixels, **tags)


def around(level, spread):
    return random.normal(level, spread, np.pad(grey, MARGINS).shape).clip(0, TOP)


def within_circle():
    """The chest on black within a circular shutter, which hides noise."""
    radius = int(np.hypot(width, height) / 2) + 9
    margins = [(radius + 20 - side // 2,) * 2 for side in grey.shape]
    pixels = np.pad(grey, margins)
    y, x = np.indices(pixels.shape) - (radius + 20)
    pixels = np.where(np.hypot(x, y) > radius, random.integers(0, TOP, pixels.shape), pixels)
    centre = [radius + 21] * 2
    return image(pixels, ShutterShape="CIRCULAR", CenterOfCircularShutter=centre, RadiusOfCircularShutter=radius)


def lettered(level):
    """A flat border with a label burned into it."""
    border = around(level, 0)
    border[20:50, 130:400] = np.where(np.arange(270) % 18 < 5, TOP - level, level)
    return border


def shaded():
    """Scatter darkens a collimated border unevenly."""
    border = around(3800, 25)
    return border - 250 * np.sin(np.linspace(0, np.pi, border.shape[0]))[:, None]


def with_padding(dataset, value, limit=None):
    vr = "SS" if dataset.PixelRepresentation else "US"
    dataset.add_new("PixelPaddingValue", vr, value)
    if limit is not None:
        dataset.add_new("PixelPaddingRangeLimit", vr, limit)
    return dataset


def paletted():
    order = random.permutation(256)
    dataset = image(order[np.rint(grey * 255 / TOP).astype(int)], 8, photometric="PALETTE COLOR", **NO_WINDOW)
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", (np.argsort(order) * 257).astype("<u2").tobytes())
    return dataset


def planar():
    dataset = rgb(PlanarConfiguration=1)
    dataset.PixelData = np.frombuffer(eight_bit().PixelData, "u1")[: width * height].tobytes() * 3
    return dataset


def with_icon():
    icon = item(Rows=8, Columns=8, BitsAllocated=8, PhotometricInterpretation="MONOCHROME1", WindowWidth=3)
    icon.add_new("PixelData", "OB", bytes(64))
    return image(IconImageSequence=[icon])


def sigmoid():
    squeezed = 0.02 + 0.96 * grey / TOP
    stored = 30000 + 3000 * np.log(squeezed / (1 - squeezed))
    return image(stored, 16, WindowCenter=30000, WindowWidth=12000, VOILUTFunction="SIGMOID")


rooted = TOP * np.sqrt(grey / TOP)
square = (np.arange(TOP + 1) / TOP) ** 2
rectangle = {
    "ShutterShape": "RECTANGULAR",
    "ShutterLeftVerticalEdge": LEFT + 1,
    "ShutterRightVerticalEdge": LEFT + width,
    "ShutterUpperHorizontalEdge": ABOVE + 1,
    "ShutterLowerHorizontalEdge": ABOVE + height,
}
corners = [ABOVE + 1, LEFT + 1, ABOVE + 1, LEFT + width, ABOVE + height, LEFT + width, ABOVE + height, LEFT + 1]
J2K, JLS = uid.JPEG2000Lossless, uid.JPEGLSLossless

TWINS = {
    "exact-plain": image,
    "exact-implicit": lambda: through(image(), "dcmconv", "+ti"),
    "exact-big-endian": lambda: through(image(), "dcmconv", "+tb"),
    "exact-deflated": lambda: through(image(), "dcmconv", "+td"),
    "exact-no-preamble": lambda: through(image(), "dcmconv")[132:],
    "exact-bare-implicit": lambda: through(image(), "dcmconv", "-F", "+ti"),
    "exact-bare-big-endian": lambda: through(image(), "dcmconv", "-F", "+tb"),
    "exact-icon": lambda: through(with_icon(), "dcmconv", "+ti", "-e"),
    "exact-rle": lambda: through(image(), "dcmcrle"),
    "exact-rle-gdcm": lambda: through(signed(), "gdcmconv", "--rle"),
    **{f"exact-jpeg-predictor-{n}": lambda n=n: through(image(), "dcmcjpeg", "+el", "+sv", n) for n in range(1, 8)},
    "exact-jpeg-gdcm": lambda: through(image(), "gdcmconv", "--jpeg"),
    "exact-jpeg-signed": lambda: through(signed(), "dcmcjpeg", "+e1"),
    "exact-jpeg-16-bit": lambda: through(image(grey * 16 + 8, 16), "dcmcjpeg", "+el", "+sv", 6),
    "exact-jpeg-point-transform": lambda: through(image(grey * 4, 14), "dcmcjpeg", "+el", "+pt", 2),
    "exact-jpeg-fragments": lambda: through(image(), "dcmcjpeg", "+e1", "+fs", 16, "-ot"),
    "exact-jpeg-ls": lambda: through(image(), "dcmcjpls"),
    "exact-jpeg-ls-signed": lambda: compressed(signed(), JLS),
    "exact-jpeg-ls-fragments": lambda: refragmented(compressed(image(), JLS), fragments_per_frame=9),
    "exact-j2k-no-levels": lambda: by_encoder("opj_compress", "j2k", J2K, "-n", 1),
    "exact-16-bit": lambda: image(grey * 16 + 8, 16),
    "exact-signed": signed,
    "exact-signed-16-bit": lambda: image(grey * 16 - 32760, 16, signed=True),
    "exact-stray-bits": lambda: image(with_stray_bits(grey)),
    "exact-signed-stray-bits": lambda: image(with_stray_bits(grey - 2048), PixelRepresentation=1, WindowCenter=0),
    "exact-high-bit": lambda: image(grey * 16, HighBit=15),
    "exact-high-bit-wrong": lambda: image(HighBit=15),
    "exact-wrong-depth": lambda: image(BitsStored=10, HighBit=9),
    "exact-wrong-depth-j2k": lambda: wrapping(
        image(BitsStored=10, HighBit=9), codestream_of(compressed(image(), J2K)), J2K
    ),
    "exact-wrong-byte-order": lambda: image(grey.astype("u2").byteswap()),
    "exact-wrong-table-depth": lambda: image(rooted, VOILUTSequence=table(TOP * square, 0, 16), **NO_WINDOW),
    "exact-wrong-sign": lambda: image(PixelRepresentation=1),
    "exact-wrong-sign-16-bit": lambda: image(grey * 16 - 32760, 16, signed=True, PixelRepresentation=0),
    "exact-j2k-stray-bits": lambda: wrapping(
        image(), codestream_of(compressed(image(with_stray_bits(grey), 16), J2K)), J2K
    ),
    "exact-j2k-coded-unsigned": lambda: wrapping(
        signed(), codestream_of(compressed(image((grey - 2048).astype(int) & TOP), J2K)), J2K
    ),
    "exact-j2k-wrong-sign-extension": lambda: wrapping(
        signed(), codestream_of(compressed(image((grey - 2048).astype(int) & TOP, 16, signed=True), J2K)), J2K
    ),
    "exact-monochrome1": lambda: image(TOP - grey, photometric="MONOCHROME1"),
    "exact-monochrome1-inverse": lambda: image(TOP - grey, photometric="MONOCHROME1", PresentationLUTShape="INVERSE"),
    "exact-inverse": lambda: image(TOP - grey, PresentationLUTShape="INVERSE"),
    "exact-monochrome1-off-centre": lambda: image(
        TOP - grey + 900, 14, photometric="MONOCHROME1", WindowCenter=2948, WindowWidth=4096
    ),
    "exact-rescaled": lambda: image(
        grey * 4 + 400, 16, RescaleSlope=0.25, RescaleIntercept=-1124, WindowCenter=1024, WindowWidth=4096
    ),
    "exact-negative-slope": lambda: image(TOP - grey, RescaleSlope=-1, RescaleIntercept=TOP),
    "exact-modality-table": lambda: image(rooted, ModalityLUTSequence=table(TOP * square, 0, 16)),
    "exact-voi-table": lambda: image(rooted + 736, 13, VOILUTSequence=table(65535 * square, 736, 16), **NO_WINDOW),
    "exact-voi-table-and-window": lambda: through(
        image(rooted, VOILUTSequence=table(TOP * square, 0, 12)), "dcmconv", "+tb"
    ),
    "exact-voi-table-signed": lambda: through(
        image(rooted - 2048, signed=True, VOILUTSequence=table(TOP * square, -2048, 12, True)), "dcmconv", "+ti"
    ),
    "exact-voi-table-of-65536": lambda: image(
        rooted * 16, 16, VOILUTSequence=table(65535 * (np.arange(65536) / 65535) ** 2, 0, 16)
    ),
    "exact-linear-exact": lambda: image(
        RescaleSlope=f"{1 / TOP:.12f}",
        RescaleIntercept=0,
        WindowCenter=0.5,
        WindowWidth=1,
        VOILUTFunction="LINEAR_EXACT",
    ),
    "exact-windows": lambda: image(WindowCenter=[2048, 900], WindowWidth=[4096, 700]),
    "exact-secondary-capture": lambda: image(
        SOPClassUID=uid.SecondaryCaptureImageStorage, Modality="OT", BodyPartExamined=None, ViewPosition=None
    ),
    "exact-by-hand": lambda: image(BodyPartExamined="Thorax", ViewPosition="p.a.", Modality="cr", PatientAge="61"),
    "exact-junk-tags": lambda: image(
        PatientOrientation=("CS", b"\\\\?"),
        PixelSpacing=("DS", b"0\\abc"),
        RescaleSlope=("DS", b"0"),
        RescaleIntercept=("DS", b"n/a"),
        PatientAge=("AS", b"old"),
        PatientBirthDate=("DA", b"00000000"),
        AccessionNumber=("SH", b"7" * 90),
        NumberOfFrames=("IS", b""),
        **{**rectangle, "ShutterRightVerticalEdge": 0},
    ),
    "exact-no-tags": lambda: image(
        **dict.fromkeys(["Modality", "BodyPartExamined", "ViewPosition", "PatientName", "PatientID", "StudyDate"]),
        **dict.fromkeys(["StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"]),
    ),
    "lossy-8-bit": eight_bit,
    "lossy-8-bit-big-endian": lambda: through(eight_bit(), "dcmconv", "+tb"),
    "lossy-10-bit": lambda: image(grey * 1023 / TOP, 10),
    "lossy-rgb": rgb,
    "lossy-rgb-planar": planar,
    "lossy-rgb-rle": lambda: through(rgb(), "dcmcrle"),
    "lossy-rgb-jpeg": lambda: through(rgb(), "dcmcjpeg", "+eb", "+q", 95),
    "lossy-rgb-jpeg-untransformed": lambda: through(rgb(), "dcmcjpeg", "+eb", "+q", 95, "+cr"),
    "lossy-rgb-jpeg-lossless": lambda: through(rgb(), "dcmcjpeg", "+e1"),
    "lossy-rgb-jpeg-ls": lambda: through(rgb(), "dcmcjpls", "+il"),
    "lossy-rgb-jpeg-ls-planes": lambda: through(planar(), "gdcmconv", "--jpegls"),
    "lossy-rgb-j2k": lambda: compressed(rgb(), J2K),
    "lossy-palette": paletted,
    "lossy-jpeg-baseline": lambda: through(eight_bit(), "dcmcjpeg", "+eb", "+q", 95),
    "lossy-jpeg-progressive": lambda: through(eight_bit(), "dcmcjpeg", "+ep", "+q", 95),
    "lossy-jpeg-12-bit": lambda: through(image(), "dcmcjpeg", "+ee", "+q", 90),
    "lossy-jpeg-progressive-12-bit": lambda: through(image(), "dcmcjpeg", "+ep", "+q", 90),
    "lossy-jpeg-padded": lambda: with_padded_scan(through(eight_bit(), "dcmcjpeg", "+eb", "+q", 95)),
    "lossy-jpeg-ls-near": lambda: compressed(image(), uid.JPEGLSNearLossless, jls_error=3),
    "lossy-j2k-lossless": lambda: compressed(image(), J2K),
    "lossy-j2k-gdcm": lambda: through(image(), "gdcmconv", "--j2k"),
    "lossy-j2k-signed": lambda: compressed(signed(), J2K),
    "lossy-j2k-signed-8-bit": lambda: compressed(image(grey * 255 / TOP - 128, 8, signed=True), J2K),
    "lossy-j2k-deeper-than-stored": lambda: wrapping(image(), codestream_of(compressed(image(bits=16), J2K)), J2K),
    "lossy-j2k-irreversible": lambda: by_encoder("opj_compress", "j2k", uid.JPEG2000, "-I", "-r", "40,20,8"),
    "lossy-j2k-boxed": lambda: refragmented(
        by_encoder("opj_compress", "jp2", J2K), fragments_per_frame=5, has_bot=False
    ),
    "lossy-j2k-one-level": lambda: by_encoder("opj_compress", "j2k", J2K, "-n", 2),
    "lossy-j2k-tiled": lambda: by_encoder("opj_compress", "j2k", J2K, "-t", "256,256", "-p", "RPCL", "-TP", "R"),
    "lossy-htj2k": lambda: by_encoder("ojph_compress", "j2c", uid.HTJ2KLossless, "-reversible", "true"),
    "lossy-htj2k-irreversible": lambda: by_encoder("ojph_compress", "j2c", uid.HTJ2K, "-qstep", "0.001"),
    "worked-sigmoid": sigmoid,
    "worked-no-window": lambda: image(bits=16, **NO_WINDOW),
    "worked-saturating-window": lambda: image(WindowCenter=20, WindowWidth=40),
    "worked-narrow-window": lambda: image(WindowCenter=float(np.median(grey)), WindowWidth=200),
    "worked-wide-window": lambda: image(WindowCenter=0, WindowWidth=1000000),
    "worked-zero-window": lambda: image(WindowCenter=0, WindowWidth=0),
    "worked-second-window": lambda: image(WindowCenter=[9000, 2048], WindowWidth=[100, 4096]),
    "worked-saturating-table": lambda: image(VOILUTSequence=table(np.arange(256) * 257, 0, 16)),
    "worked-padding": lambda: with_padding(framed(TOP, **NO_WINDOW), TOP),
    "worked-padding-range": lambda: with_padding(framed(around(3000, 400) + 30000, bits=16, **NO_WINDOW), 30000, 35000),
    "worked-padding-signed": lambda: with_padding(framed(-30000, bits=16, signed=True, **NO_WINDOW), -30000),
    "worked-padding-j2k": lambda: compressed(with_padding(framed(65535, bits=16, **NO_WINDOW), 65535), J2K),
    "worked-padding-undeclared": lambda: framed(65535, bits=16, **NO_WINDOW),
    "worked-shutter": lambda: framed(around(2000, 900), **rectangle),
    "worked-shutter-j2k": lambda: compressed(framed(around(2000, 900), **rectangle), J2K),
    "worked-shutter-polygon": lambda: framed(
        around(2000, 900), ShutterShape="POLYGONAL", VerticesOfThePolygonalShutter=corners
    ),
    "worked-padding-undeclared-j2k": lambda: compressed(framed(65535, bits=16, **NO_WINDOW), J2K),
    "worked-circle": within_circle,
    "worked-border-with-label": lambda: framed(lettered(0)),
    "worked-border-jpeg": lambda: through(framed(TOP), "dcmcjpeg", "+ee", "+q", 90),
    "worked-collimation-shaded": lambda: framed(shaded()),
    "worked-collimation-noisy": lambda: framed(around(300, 120)),
    "worked-black-border": lambda: framed(0),
    "worked-white-border": lambda: framed(TOP),
    "worked-collimation": lambda: framed(around(3900, 25)),
    "worked-oblong": lambda: image(resized(grey, width, height * 2 // 3), PixelSpacing=[0.3, 0.2]),
    "worked-oblong-aspect": lambda: image(resized(grey, width * 2, height), PixelAspectRatio=[2, 1]),
    **{f"turned-{n}": lambda n=n: image(np.ascontiguousarray(np.rot90(grey, n))) for n in (1, 2, 3)},
    "turned-negative": lambda: image(TOP - grey),
}

names = [name for name in TWINS if name == "exact-plain" or re.search(sys.argv[3] if sys.argv[3:] else "", name)]
for name in names:
    chest.write(name, TWINS[name]())
print(json.dumps({"names": names, "width": width, "height": height, "left": LEFT, "above": ABOVE}))
