"""Puts the compiler and its runtime into the package.

They come from the CMake build in $DSLC_BUILD_DIR, or else in the checkout's build/. That is made or
brought up to date first.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import setup  # type: ignore[import]
from setuptools.command.build_py import build_py  # type: ignore[import]
from wheel.bdist_wheel import bdist_wheel  # type: ignore[import]

CHECKOUT = Path(__file__).resolve().parents[2]


def read_version() -> str:
    text = (CHECKOUT / "CMakeLists.txt").read_text()
    return str(re.findall(r"project\(dslc VERSION ([\d.]+)", text)[0])


def build_compiler() -> Path:
    build = Path(os.environ.get("DSLC_BUILD_DIR") or CHECKOUT / "build").absolute()
    if not (build / "CMakeCache.txt").exists():
        options = ["-G", "Ninja"] if shutil.which("ninja") else []
        if "CXX" not in os.environ and shutil.which("clang++-19"):  # as the Makefile chooses
            options += ["-DCMAKE_C_COMPILER=clang-19", "-DCMAKE_CXX_COMPILER=clang++-19"]
        subprocess.run(["cmake", "-S", CHECKOUT, "-B", build, *options], check=True)
    jobs = str(len(os.sched_getaffinity(0)))
    subprocess.run(["cmake", "--build", build, "--target", "dslc", "--parallel", jobs], check=True)
    return build


class BuildWithCompiler(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        build = build_compiler()
        package = Path(self.build_lib, "dslc")
        toolchain = package / "toolchain"
        shutil.rmtree(toolchain, ignore_errors=True)
        shutil.copytree(build / "lib/dslc", toolchain / "lib/dslc")
        (allocator,) = re.findall(
            r"^MIMALLOC:\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M
        )
        shutil.copy(allocator, toolchain / "lib/dslc/libmimalloc.so.2")
        (toolchain / "bin").mkdir()
        subprocess.run(["strip", build / "bin/dslc", "-o", toolchain / "bin/dslc"], check=True)
        shutil.copy(CHECKOUT / "LICENSE", package)


class WheelForThisPlatform(bdist_wheel):  # type: ignore[misc]
    """The compiler ties the wheel to a platform, but to no version of Python."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.root_is_pure = False

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=read_version(),
    cmdclass={"build_py": BuildWithCompiler, "bdist_wheel": WheelForThisPlatform},
)
