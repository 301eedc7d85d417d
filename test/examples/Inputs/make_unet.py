"""Writes a tiny 3-D U-Net, some scans, and the scores that ONNX Runtime gives them."""

import numpy as np
import onnx
import onnxruntime
from models import graph, model, node, random, reals, with_symbols

same = {"pads": [1] * 6}
nodes = [
    node("Conv", "x first", "a", **same),
    node("InstanceNormalization", "a gain shift", "b"),
    node("LeakyRelu", "b", "skip"),
    node("Conv", "skip down", "c", strides=[2] * 3, **same),
    node("Relu", "c", "d"),
    node("ConvTranspose", "d up shift", "e", strides=[2] * 3),
    node("Concat", "e skip", "f", axis=1, name="join"),
    node("Conv", "f last"),
]
weights = {"first": reals(4, 1, 3, 3, 3), "gain": reals(4), "shift": reals(4)}
weights |= {"down": reals(8, 4, 3, 3, 3) / 10, "up": reals(8, 4, 2, 2, 2) / 3}
built = model(graph(nodes, {"x": reals(1, 1, 2, 2, 2)}, last=reals(3, 8, 1, 1, 1), **weights))
onnx.save(with_symbols(built, x="batch - depth height width"), "unet.onnx")

session = onnxruntime.InferenceSession("unet.onnx")
for number, shape in enumerate([(9, 12, 14), (24, 16, 33), (1, 5, 3)]):
    voxels = random.integers(0, 900, shape).astype(np.int16)
    padded = np.pad((voxels - voxels.mean()) / voxels.std(), [(0, -n % 8) for n in shape])
    scores = session.run(None, {"x": np.float32([[padded]])})[0][0]
    np.savez(f"scan_{number}.npz", voxels=voxels, scores=scores[:, *map(slice, shape)])
