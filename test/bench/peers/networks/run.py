"""Times the models that make.py wrote beside ONNX Runtime, on one thread."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import onnxruntime as ort

DSLC = Path(os.environ.setdefault("DSLC", str(Path("build/bin/dslc").resolve()))).resolve()
sys.path.append(str(DSLC.parents[2] / "stdlib" / "python"))
sys.dont_write_bytecode = True
import dslc  # noqa: E402

GROUPS = {
    "vision": "resnet18 resnet50 mobilenet_v2 mobilenet_v3 efficientnet_b0 convnext_tiny "
    "unet2d unet3d resnet18_dynamic detector_nms",
    "sequences": "bert vit lstm gpt_step",
    "narrow": "resnet18_int8 mobilenet_v2_int8 bert_int8 mobilenet_v2_fp16",
    "tables": "sk_columns sk_onehot5000 sk_tfidf forest xgboost lightgbm catboost",
    "free": "bert gpt_step unet3d resnet18_dynamic",  # these have symbolic axes besides the first
}
ROW = "{:<26}{:>10}{:>10}{:>10}{:>10}"
Feed = dict[str, Any]


class Failure(Exception):
    """A build or a comparison went wrong."""


def session_of(model: Path, optimised: bool = True) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    if not optimised:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(model, options)


def build(model: Path, shapes: dict[str, Sequence[object]], folder: str) -> tuple[Any, float]:
    library, start = Path(folder, f"lib{model.stem}.so"), time.perf_counter()
    flags = [f"--shape={name}={','.join(map(str, shape))}" for name, shape in shapes.items()]
    done = subprocess.run(
        [DSLC, model, "--emit=shared", "-o", library, *flags], capture_output=True, text=True
    )
    if done.returncode != 0:
        raise Failure(" ".join(done.stderr.replace(str(model), model.name).split())[:150])
    return dslc.load(library, threads=1).predict, time.perf_counter() - start


def difference(ours: Any, theirs: Sequence[Any]) -> float:
    """The greatest error as a share of the greatest value, or the share of labels that differ."""
    errors = []
    for got, wanted in zip(ours if isinstance(ours, tuple) else [ours], theirs, strict=True):
        wanted = (
            np.array([list(row.values()) for row in wanted]) if isinstance(wanted, list) else wanted
        )
        got = np.asarray(got).reshape(wanted.shape)
        errors.append(
            np.abs(got - wanted).max() / np.abs(wanted).max()
            if wanted.dtype.kind == "f"
            else np.mean(got != wanted)
        )
    return float(np.max(errors))


def race(calls: Sequence[Callable[[], Any]], seconds: float) -> list[float]:
    """The best time of each call, over interleaved rounds."""
    best, end, rounds = [float("inf")] * len(calls), time.perf_counter() + seconds, 0
    while rounds < 3 or time.perf_counter() < end:
        for k, call in enumerate(calls):
            count, start = max(1, int(0.02 / best[k])), time.perf_counter()
            for _ in range(count):
                call()
            best[k] = min(best[k], (time.perf_counter() - start) / count)
        rounds += 1
    return best


def shortened(feed: Feed, session: ort.InferenceSession) -> Feed:
    """Cuts each symbolic axis after the first to five eighths."""
    return {
        x.name: np.ascontiguousarray(
            feed[x.name][
                tuple(
                    slice(n * 5 // 8 if axis and not isinstance(size, int) else n)
                    for axis, (n, size) in enumerate(zip(feed[x.name].shape, x.shape, strict=False))
                )
            ]
        )
        for x in session.get_inputs()
    }


def rows(model: Path, args: argparse.Namespace, folder: str) -> Iterator[float]:
    feed, session = dict(np.load(model.with_suffix(".npz"))), session_of(model)
    is_table = all(x.ndim == 2 and len(x) >= 100 for x in feed.values())
    one = {name: x[:1] for name, x in feed.items()} if is_table else feed
    shapes: dict[str, Sequence[object]] = {name: x.shape for name, x in one.items()}
    if args.free_sizes:
        shapes = {
            x.name: [size if isinstance(size, int) else "?" for size in x.shape]
            for x in session.get_inputs()
        }
    predict, compiling = build(model, shapes, folder)
    tasks = [("", predict, one)]
    tasks += [(" batch", predict.batch, feed)] if is_table else []
    tasks += [(" shorter", predict, shortened(feed, session))] if args.free_sizes else []
    for label, function, given in tasks:
        arguments = [given[x.name] for x in session.get_inputs()]
        expected, allowed = session.run(None, given), 1e-3
        if model.stem.endswith(
            ("int8", "fp16")
        ):  # rounding is amplified, so the peer differs from itself too
            allowed = max(
                0.03,
                2
                * difference(tuple(session_of(model, optimised=False).run(None, given)), expected),
            )
        if not (error := difference(function(*arguments), expected)) <= allowed:
            raise Failure(f"off by {error:.2g}, over {allowed:.2g}")
        ours, peer = race(
            [partial(function, *arguments), partial(session.run, None, given)], args.seconds
        )
        print(
            ROW.format(
                model.stem + label,
                f"{compiling:.1f}",
                f"{ours * 1e3:.4g}",
                f"{peer * 1e3:.4g}",
                f"{peer / ours:.2f}x",
            ),
            flush=True,
        )
        yield peer / ours


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="; ".join(f"{k}: {v}" for k, v in GROUPS.items())
    )
    add = parser.add_argument
    add(
        "--need",
        type=float,
        default=0,
        help="fail if the geometric mean of the speed-ups is under this",
    )
    add("--floor", type=float, default=0, help="fail if any row's speed-up is under this")
    add(
        "--free-sizes",
        action="store_true",
        help="leave symbolic axes to run time, and time one library at two sizes",
    )
    add("--seconds", type=float, default=2, help="of timing for each row")
    add("folder", type=Path)
    add("names", nargs="+", metavar="GROUP_OR_NAME")
    args = parser.parse_args()
    print(ROW.format("model", "compile s", "dslc ms", "peer ms", "speed-up"))
    speedups: list[float] = []
    failures = 0
    for name in (name for word in args.names for name in GROUPS.get(word, word).split()):
        with tempfile.TemporaryDirectory() as folder:
            try:
                speedups.extend(rows(args.folder / f"{name}.onnx", args, folder))
            except (Failure, dslc.Error, ValueError, TypeError) as error:
                print(f"{name:<26}FAILED: {error}", flush=True)
                failures += 1
    mean, least = (geometric_mean(speedups), min(speedups)) if speedups else (0, 0)
    print(f"{failures} failed; geomean {mean:.2f}x, slowest {least:.2f}x")
    return int(failures > 0 or mean < args.need or least < args.floor)


if __name__ == "__main__":
    sys.exit(main())
