"""The groups of workloads. Only run.py imports this, once it has set the environment."""

from pathlib import Path

import dense
import further
import gradients
import kernels
import training

NAMES = {
    "tensors": (dense, "matmul conv attention layer_norm solve"),
    "gradients": (gradients, "mlp gmm register_pose register_samples"),
    "kernels": (
        kernels,
        """jacobi floyd_warshall product_loops cholesky_loops cholesky dense_solve spectrum spmv
        fft_convolve top_k sort long_attention mandelbrot kmeans pyramid edit_distance""",
    ),
    "training": (training, "convnet transformer lstm ridge bundle kmeans_newton"),
    "further": (
        further,
        "nbody neighbours heat spectrogram regression singular viterbi equalise process ratings",
    ),
}
GROUPS = {group: names.split() for group, (_, names) in NAMES.items()}


def source_of(name):
    return Path(__file__).resolve().parent / "programs" / f"{name}.dsl"


def task_of(name):
    return next(
        getattr(module, name) for module, names in NAMES.values() if name in names.split()
    )()
