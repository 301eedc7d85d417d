"""Configures lit. Run the tests with `make test`, or some with `build/bin/lit -v test/PATH`."""

import ctypes.util
import importlib.util
import os
import platform
import shutil
import sys
from pathlib import Path

import lit.formats

config = globals()["config"]
parameters = globals()["lit_config"].params
build = Path(parameters["build"])
tests = Path(__file__).resolve().parent

config.name = "dslc"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".dsl", ".diderot", ".ir", ".test"]
config.excludes = ["Inputs", "bench", "unit"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test" / "output")

search_path = [str(build / "bin"), parameters["llvm_tools"], os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(search_path)
config.environment["DSLC_VERIFY"] = "1"
config.environment["DSLC_CACHE_DIR"] = str(build / "test" / "cache")
config.environment["POCL_CACHE_DIR"] = str(build / "test" / "pocl")
config.environment["PYTHONPATH"] = str(tests.parent / "stdlib" / "python")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

config.substitutions += [
    ("%dslc", str(build / "bin" / "dslc")),
    ("%python", sys.executable),
    ("%cc", parameters["cc"]),
    ("%cxx", parameters["cxx"]),
    ("%root", str(tests.parent)),
    ("%build", str(build)),
    # `%status 2 COMMAND` passes only if the command exits with that status.
    ("%status", f"sh {tests / 'Inputs' / 'expect_status.sh'}"),
    ("%oclgrind", str(tests / "gpu" / "Inputs" / "under_oclgrind")),
    ("%capped", f"sh {tests / 'limits' / 'Inputs' / 'capped.sh'}"),
    ("%in_every_mode", f"sh {tests / 'Inputs' / 'same_in_every_mode.sh'}"),
]

# A test names the oracles that it needs after REQUIRES, and is skipped where one is absent.
PYTHON_MODULES = ["numpy", "scipy", "nibabel", "PIL", "tifffile", "onnx", "sklearn", "torch"]
PYTHON_MODULES += ["pip", "setuptools", "wheel", "selenium"]
PROGRAMS = ["teem-unu", "gdb", "mpirun", "mpicc", "valgrind", "make", "man", "dpkg-deb"]
PROGRAMS += ["gcc", "clang-19", "qemu-aarch64", "aarch64-linux-gnu-gcc"]
PROGRAMS += [
    "git",
    "nvim",
    "chromedriver",
    "node",
    "wasm-ld-19",
    "arm-none-eabi-gcc",
    "qemu-system-arm",
]
DATA = {"mricron-data": "/usr/share/mricron/templates/ch2.nii.gz"}
DATA["oclgrind"] = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
DATA["pocl"] = "/etc/OpenCL/vendors/pocl.icd"
DATA["locales"] = "/usr/share/i18n/locales/de_DE"

config.available_features.add(platform.machine())
if "CMAKE_BUILD_TYPE:STRING=Rel" in (build / "CMakeCache.txt").read_text():
    config.available_features.add("optimised-compiler")
config.available_features.update(m for m in PYTHON_MODULES if importlib.util.find_spec(m))
config.available_features.update(p for p in PROGRAMS if shutil.which(p))
config.available_features.update(name for name, path in DATA.items() if Path(path).exists())
if (build / "lib" / "dslc" / "aarch64-linux-gnu").exists():
    config.available_features.add("aarch64-runtime")
if (tests.parent / "compiler/editor/vscode/node_modules").exists():
    config.available_features.add("vscode-tools")
if ctypes.util.find_library("farmhash"):
    config.available_features.add("farmhash")
CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
config.available_features.update(flag for flag in ["avx2", "avx512vl"] if flag in CPU_FLAGS)

# Debian lacks ONNX Runtime, skl2onnx, SimpleITK and JAX. .ci/run installs them from conda-forge.
for tools in ["onnx", "file", "notebook"]:
    python = build / f"{tools}-tools" / "bin" / "python"
    config.substitutions.append((f"%{tools}_python", str(python)))
    if python.exists():
        config.available_features.add(f"{tools}-tools")
