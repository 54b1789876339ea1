"""Prints, for each report named, what pydicom and highdicom read in it."""

import json
import sys

import highdicom as hd


def describe_group(group):
    finding = group.finding_type
    return {
        "trackingIdentifier": group.tracking_identifier,
        "trackingUid": group.tracking_uid,
        "finding": None if finding is None else [finding.value, finding.scheme_designator, finding.meaning],
        "measurements": {item.name.meaning: item.value for item in group.get_measurements()},
        "evaluations": {item.name.meaning: item.value.meaning for item in group.get_qualitative_evaluations()},
        "polyline": group.roi.value.tolist(),
        "image": group.roi.ContentSequence[0].referenced_sop_instance_uid,
    }


def describe(path):
    report = hd.sr.srread(path)
    return {
        "patientName": str(report.PatientName),
        "patientId": str(report.PatientID),
        "studyUid": report.StudyInstanceUID,
        "sopClassUid": report.SOPClassUID,
        "evidence": [list(reference) for reference in report.get_evidence()],
        "groups": [describe_group(group) for group in report.content.get_planar_roi_measurement_groups()],
    }


print(json.dumps([describe(path) for path in sys.argv[1:]]))
