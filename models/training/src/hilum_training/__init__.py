"""From labelled chest radiographs to a Hilum model pack."""

import os

# Or ONNX Runtime reports the machine and its use to Microsoft. It reads this once, when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
