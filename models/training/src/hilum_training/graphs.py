"""Writing, shrinking and running ONNX graphs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

if TYPE_CHECKING:
    import torch

Floats = NDArray[np.float32]

OPSET = 20
IR_VERSION = 10
SMALLEST_HALVED = 256


def export_module(
    module: "torch.nn.Module", inputs: "Mapping[str, torch.Tensor]", outputs: Sequence[str], fuse: bool = True
) -> onnx.ModelProto:
    """With a free batch size, for which the examples in `inputs` need a batch of at least 2.

    Without `fuse`, ONNX Runtime folds batch normalisation as it loads the file, and float16 weights stay exact.
    """
    import torch
    from onnxscript import optimizer

    program = torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_shapes=[{0: "N"} for _ in inputs],
        opset_version=OPSET,
        optimize=fuse,
        verbose=False,
    )
    assert program is not None
    optimizer.inline(program.model)
    optimizer.fold_constants(program.model)
    optimizer.remove_unused_nodes(program.model)
    model: onnx.ModelProto = program.model_proto
    # The exporter records stack traces, which hold this machine's paths and slow down loading.
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    model.ir_version = IR_VERSION
    return model


def halve_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Stores large tensors as float16. ONNX Runtime casts them back once, as it loads the file."""
    casts = []
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        is_matrix = values.dtype == np.float32 and values.ndim > 1 and values.size >= SMALLEST_HALVED
        if is_matrix and np.abs(values).max() < np.finfo(np.float16).max:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            casts.append(helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
    nodes = [*casts, *model.graph.node]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    return model


def classifier_graph(
    nodes: Sequence[onnx.NodeProto], constants: Mapping[str, NDArray[Any]], source: str, width: int, findings: int
) -> onnx.ModelProto:
    """From `source` [N, width] to `probabilities` [N, findings]."""
    graph = helper.make_graph(
        nodes,
        "classifier",
        [helper.make_tensor_value_info(source, TensorProto.FLOAT, ["N", width])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["N", findings])],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", 5)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)


def session(model: onnx.ModelProto | Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    providers = [name for name in onnxruntime.get_available_providers() if name.startswith(("CUDA", "CPU"))]
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return onnxruntime.InferenceSession(source, options, providers)


def run(graph: onnxruntime.InferenceSession, values: Floats) -> Floats:
    """The first output of a graph with one input."""
    output: Floats = graph.run(None, {graph.get_inputs()[0].name: values})[0]
    return output
