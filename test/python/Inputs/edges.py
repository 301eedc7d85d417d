"""usage: edges.py README. Runs its edge filter on a ramp, in each way that needs no C compiler."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import dslc

source = re.search("```dsl\n(.*?)```", Path(sys.argv[1]).read_text(), re.S)[1]
ramp = 2 * np.indices((9, 9, 9), np.float32)[0]
print(dslc.compiler_path())
print("from Python:", round(dslc.compile(source).run(scan=ramp)["edges"][4, 4, 4]))
Path("edges.dsl").write_text(source)
np.save("ramp.npy", ramp)
for command in [
    "run edges.dsl -- -scan ramp.npy -o found.npy",
    "call edges_of.dsl ramp.npy -o found.npy",
]:
    Path("edges_of.dsl").write_text(
        "function auto f(image(3)[] I) = sample(|∇(ctmr ⊛ clamp(I))|, I);"
    )
    subprocess.run(["dslc", *command.split()], check=True)
    print(f"from {command.split()[0]}:", round(np.load("found.npy")[4, 4, 4]))
