#!/bin/sh
# Puts ONNX Runtime's CUDA provider in the folder named. The npm package lacks it; the wheel of the same version has it.
set -eu
version=$(python3 -c 'import json; print(json.load(open("package-lock.json"))["packages"]["node_modules/onnxruntime-node"]["version"])')
wheel=$(mktemp -d)
python3 -m pip install --quiet --no-deps --only-binary :all: --target "$wheel" "onnxruntime-gpu==$version"
mkdir -p "$1"
cp "$wheel"/onnxruntime/capi/libonnxruntime_providers_cuda.so "$wheel"/onnxruntime/capi/libonnxruntime_providers_shared.so "$1"
rm -r "$wheel"
