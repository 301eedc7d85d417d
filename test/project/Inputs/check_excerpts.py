"""Checks that the lines of each excerpt in a page appear, in order, in a command's output."""

import re
import subprocess
import sys
from pathlib import Path

page, *command = sys.argv[1:]
excerpts = re.findall(r"```text\n// (--\S+)\n(.*?)```", Path(page).read_text(), re.DOTALL)
assert excerpts, "the page has no excerpts"
for option, excerpt in excerpts:
    output = subprocess.run([*command, option], check=True, capture_output=True, text=True).stdout
    remaining = (line.strip() for line in output.splitlines())
    for line in excerpt.splitlines():
        pattern = re.sub(r"%\w+", r"%[\\w.]+", re.escape(line.strip())).replace(r"\.\.\.", ".*")
        assert any(re.match(pattern, found) for found in remaining), f"{option} lacks: {line}"
