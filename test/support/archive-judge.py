"""Stores files in a DICOMweb archive, and prints where what comes back differs from what pydicom reads in them."""

import json
import sys

import numpy as np
import pydicom
from dicomweb_client import DICOMwebClient
from pydicom.encaps import generate_frames


def differences(client, path):
    original = pydicom.dcmread(path)
    uids = (original.StudyInstanceUID, original.SeriesInstanceUID, original.SOPInstanceUID)
    client.store_instances([original])
    if client.retrieve_instance(*uids) != original:
        yield "the instance"

    metadata = pydicom.Dataset.from_json(client.retrieve_instance_metadata(*uids), lambda _: b"")
    for element in original:
        comparable = element.tag.element != 0 and element.keyword not in ("PixelData", "SpecificCharacterSet")
        if comparable and not element.is_empty and metadata.get(element.tag) != element:
            yield str(element.tag)

    count = int(original.get("NumberOfFrames", 1))
    numbers = list(range(1, count + 1))
    if original.file_meta.TransferSyntaxUID.is_encapsulated:
        stored = client.retrieve_instance_frames(*uids, numbers)
        if stored != list(generate_frames(original.PixelData, number_of_frames=count)):
            yield "the stored frames"

    plain = b"".join(client.retrieve_instance_frames(*uids, numbers, media_types=("application/octet-stream",)))
    expected = original.pixel_array.ravel()
    found = np.frombuffer(plain, expected.dtype.newbyteorder("<"))
    # Two decoders of a lossy codestream may round differently.
    tolerance = 1 if original.get("LossyImageCompression") == "01" else 0
    if np.abs(found.astype(int) - expected).max() > tolerance:
        yield "the uncompressed frames"


def main(url, *paths):
    client = DICOMwebClient(url)
    found = [f"{path}: {difference}" for path in paths for difference in differences(client, path)]
    print(json.dumps({"studies": len(client.search_for_studies(limit=2, get_remaining=True)), "differences": found}))


main(*sys.argv[1:])
