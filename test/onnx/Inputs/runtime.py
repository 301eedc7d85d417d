"""ONNX Runtime, as the oracle."""

import sys
import warnings

import onnxruntime
from models import call, compare, graph, model
from onnx import helper


def run_runtime(built, inputs):
    return onnxruntime.InferenceSession(built.SerializeToString()).run(None, inputs)


def check(nodes, inputs, opset=19, outputs=None, **constants):
    """Every output of every node is compared, unless some are named."""
    outputs = outputs or " ".join(name for each in nodes for name in each.output)
    built = model(graph(nodes, inputs, outputs, **constants), opset, ["com.microsoft"])
    expected = run_runtime(built, inputs)
    for port, value in zip(built.graph.output, expected, strict=True):
        port.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(value.dtype)
    compare(" ".join(each.op_type for each in nodes), call(built, inputs), expected)


def run_groups(functions):
    """Calls those that the command line names."""
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(3)
    for group in sys.argv[1:]:
        functions[group]()
