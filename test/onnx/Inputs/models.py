"""Builds small ONNX models, and runs them through `dslc call`."""

import subprocess

import numpy as np
import onnx
from onnx import helper, numpy_helper

random = np.random.default_rng(1)


def reals(*shape):
    return random.normal(size=shape).astype(np.float32)


def ints(*values):
    return np.array(values, dtype=np.int64)


def node(operator, inputs, outputs="y", **attributes):
    """Names stand between spaces, and a dash is one that is left out."""
    names = [["" if name == "-" else name for name in text.split()] for text in (inputs, outputs)]
    return helper.make_node(operator, *names, **attributes)


def graph(nodes, inputs, outputs="y", **constants):
    """`inputs` maps names to example arrays."""
    ports = [
        helper.make_tensor_value_info(name, numpy_helper.from_array(x).data_type, x.shape)
        for name, x in inputs.items()
    ]
    results = [helper.make_empty_tensor_value_info(name) for name in outputs.split()]
    initializers = [numpy_helper.from_array(np.asarray(x), name) for name, x in constants.items()]
    return helper.make_graph(nodes, "graph", ports, results, initializers)


def model(main, opset=19, domains=()):
    versions = [("", opset), ("ai.onnx.ml", 3), *((domain, 1) for domain in domains)]
    sets = [helper.make_opsetid(*version) for version in versions]
    return helper.make_model(main, opset_imports=sets, ir_version=9)


def with_symbols(built, **axes):
    """Names the axes of some inputs. A dash is one that stays fixed."""
    for port in built.graph.input:
        names = axes.get(port.name, "").split()
        for dim, name in zip(port.type.tensor_type.shape.dim, names, strict=False):
            if name != "-":
                dim.dim_param = name
    return built


def save(path, *arguments, **options):
    onnx.save(model(*arguments, **options), path)


def call(built, inputs):
    onnx.save(built, "model.onnx")
    command = ["dslc", "call", "model.onnx"]
    for number, array in enumerate(inputs.values()):
        np.save(f"input_{number}.npy", array.astype(str) if array.dtype == object else array)
        command.append(f"input_{number}.npy")
    outputs = [f"output_{number}.npy" for number in range(len(built.graph.output))]
    subprocess.run(command + [word for name in outputs for word in ("-o", name)], check=True)
    return [np.load(name) for name in outputs]


def compile_model(built, options=()):
    """A function of the inputs, from one library in which every symbolic axis is free."""
    import dslc

    onnx.save(built, "model.onnx")
    options = list(options)
    for port in built.graph.input:
        sizes = ["?" if d.dim_param else str(d.dim_value) for d in port.type.tensor_type.shape.dim]
        options.append(f"--shape={port.name}={','.join(sizes)}")
    predict = dslc.compile("model.onnx", options=options, threads=1).predict

    def run(inputs):
        results = predict(*inputs.values())
        return [np.asarray(x) for x in (results if isinstance(results, tuple) else [results])]

    return run


def compare(name, results, expected):
    print(name, flush=True)
    for result, wanted in zip(results, expected, strict=True):
        wanted = np.asarray(wanted)
        assert result.shape == wanted.shape, (result.shape, wanted.shape)
        if wanted.dtype == object:
            assert result.tolist() == wanted.tolist()
        else:
            assert result.dtype == wanted.dtype, (result.dtype, wanted.dtype)
            np.testing.assert_allclose(result, wanted, rtol=2e-4, atol=2e-5)
