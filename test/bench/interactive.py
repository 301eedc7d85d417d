#!/usr/bin/python3
"""How long an editor waits for the language server, and Python for a first compilation."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "test/editor/Inputs"), str(ROOT / "stdlib/python")]

import numpy as np  # noqa: E402
from client import Client  # noqa: E402

import dslc  # noqa: E402

FUNCTION = """// Step {0}.
function real step{0}(vec3 p) {{
    vec3 g = normalize(∇F(p));
    tensor[3, 3] H = ∇⊗∇F(p);
    real total = g • H • g;
    foreach (int i in 0..<3) {{
        total += lerp(H[i, i], {0}, 0.5);
    }}
    return total; }}
print(step{0}([1, 2, {0}]));
"""
HEAD = "input image(3)[] scan;\nauto F = bspln3 ⊛ clamp(scan);\n"
TEXT = HEAD + "".join(FUNCTION.format(number) for number in range(100))


def report(name, work, limit):
    times = []
    for _ in range(9):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    print(f"{name:28}{statistics.median(times):6.0f} ms, at most {max(times):4.0f} (limit {limit})")
    return statistics.median(times) < limit


def after_a_change(question):
    client.write(TEXT)
    if question == "diagnostics":
        assert client.diagnostics() == []
    else:
        assert client.ask(
            question, TEXT.rindex("total" if question != "signatureHelp" else "0.5"), newName="sum2"
        )


def edges_from_a_cold_cache():
    with tempfile.TemporaryDirectory() as os.environ["DSLC_CACHE_DIR"]:
        dslc.compile(HEAD + "output auto edges = sample(|∇F|, scan);").run(
            scan=np.ones((64, 64, 64), np.float32)
        )


client = Client()
questions = ["diagnostics", "hover", "definition", "completion", "signatureHelp", "rename"]
passed = [
    report(f"{each}, 1,000 lines", lambda each=each: after_a_change(each), 100)
    for each in questions
]
client.close()
passed.append(report("the edge filter, cold", edges_from_a_cold_cache, 500))
sys.exit(not all(passed))
