"""Runs the programs in the fenced blocks of a page, in order, in a new folder.

docs/contributing.md says what each tag of a fence means.
"""

import argparse
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

import nibabel
import numpy as np

ROOT = Path(__file__).resolve().parents[3]
FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) (\w+\.(?:dsl|py|c))\n")
REQUIRED_IMAGE = re.compile(
    r"^input (?:\w+ )?image(?:<\w+>)?\((\d)\)\[(\d*)\] (\w+)[^=;]*;", re.MULTILINE
)
NOT_PROGRAMS = {"sh", "text", "cmake", "c fragment"}


class PageError(Exception):
    pass


def run(command, status=0):
    """Gives what the command prints. Its python3 is this one, which has the tests' packages."""
    command = re.sub(r"^python3\b", shlex.quote(sys.executable), command)
    with Popen(command, shell=True, text=True, stdout=PIPE, stderr=STDOUT) as process:
        printed = process.stdout.read()
    if process.returncode != status:
        raise PageError(f"`{command}` exited with {process.returncode}:\n{printed}")
    return printed


def stand_in(*shape):
    return np.random.default_rng(1).random(shape, dtype=np.float32)


def run_program(file, source):
    options = ""
    for axes, components, name in REQUIRED_IMAGE.findall(source):
        np.save(f"{name}.npy", stand_in(*[12] * int(axes), *map(int, components.split())))
        options += f" --{name} {name}.npy"
    run(f"dslc run {file} --{options}")


def run_session(session):
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, expected = step.split("\n", 1)
        printed = run(command, status=int("error:" in expected))
        if printed != expected:
            raise PageError(f"`{command}` printed:\n{printed}but the page has:\n{expected}")


def find_context(diff):
    for part in re.split(r"^--- ", diff, flags=re.MULTILINE)[1:]:
        file, *lines = part.splitlines()
        present = (ROOT / file).read_text().splitlines()
        for line in lines:
            if not line.startswith("+") and line[1:] not in present:
                raise PageError(f"{file} lacks the line:{line}")


def run_block(tag, text, sessions):
    named = FILE_NAME.match(text)
    file = named[1] if named else "block.py" if tag == "python" else "block.dsl"
    if tag in ("dsl", "dsl fragment", "python", "c"):
        Path(file).write_text(text)
    if tag in NOT_PROGRAMS or (named and file in sessions):
        return
    if tag == "console":
        run_session(text)
    elif tag == "dsl":
        run_program(file, text)
    elif tag == "dsl fragment":
        run(f"dslc {file} --emit=ast")
    elif tag == "diff":
        find_context(text)
    elif tag == "python":
        run(f"python3 {file}")
    else:
        raise PageError(f"nothing runs a block tagged '{tag}'; see docs/contributing.md")


def run_page(page, text):
    """Gives a message for each block that fails."""
    nibabel.Nifti1Image(stand_in(12, 12, 12), np.eye(4)).to_filename("head.nii.gz")
    blocks = list(FENCE.finditer(text))
    sessions = "".join(block[2] for block in blocks if block[1] == "console")
    for block in blocks:
        try:
            run_block(block[1], block[2], sessions)
        except PageError as error:
            line = len(text[: block.start()].splitlines()) + 1
            yield f"{page}:{line}: {error}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="gets a folder for each page")
    parser.add_argument("pages", type=Path, nargs="+")
    options = parser.parse_args()
    work = options.work.resolve()
    failures = []
    for page in [page.resolve() for page in options.pages]:
        folder = work / page.stem
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        os.chdir(folder)
        failures += run_page(page, page.read_text())
    return "\n".join(failures) or None


if __name__ == "__main__":
    sys.exit(main())
