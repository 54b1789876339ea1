"""Prints what hl7apy reads in each HL7 file, after validating it strictly against its version's tables."""

import json
import sys
from pathlib import Path

from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message


def read(path):
    text = Path(path).read_bytes().decode()
    message = parse_message(text, validation_level=VALIDATION_LEVEL.STRICT, find_groups=True)
    message.validate()
    order = message.oru_r01_patient_result.oru_r01_order_observation
    name = message.oru_r01_patient_result.oru_r01_patient.pid.pid_5
    return {
        "family": name.xpn_1.value,
        "suffix": name.xpn_4.value,
        "accession": order.obr.obr_18.value,
        "status": order.obr.obr_25.value,
        "priority": order.oru_r01_timing_qty.tq1.tq1_9.value,
        "observations": [
            [group.obx.obx_3.ce_1.value, group.obx.obx_5.value, group.obx.obx_8.value]
            for group in order.oru_r01_observation
        ],
    }


print(json.dumps([read(path) for path in sys.argv[1:]]))
