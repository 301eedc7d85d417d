"""Measures the IR of high derivatives of a derived field, once they are expanded."""

import subprocess

sizes = []
for order in (4, 6, 8):
    source = f"""input image(3)[] I; input vec3 p; auto F = bspln5#9 ⊛ I;
        output auto d = ({"∇⊗" * (order - 1)}∇(F * sin(F)))(p);"""
    command = ["dslc", "-", "--dump-after=differentiate"]
    sizes.append(subprocess.check_output(command, input=source, text=True).count("\n"))
print(sizes)
assert sizes[2] / sizes[1] < sizes[1] / sizes[0] < 9, sizes
