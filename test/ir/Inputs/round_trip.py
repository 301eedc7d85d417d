"""usage: round_trip.py COMPILER PROGRAM [FLAG...]"""

import difflib
import re
import subprocess
import sys

compiler = sys.argv[1]
dumps = subprocess.check_output([*sys.argv[1:], "--dump-after=all"], text=True)
_, *parts = re.split(r"(?m)^// after (\S+)\n", dumps)
if len(parts) < 10:
    sys.exit("too few passes were dumped")
for name, text in zip(parts[::2], parts[1::2], strict=True):
    again = subprocess.check_output([compiler, "opt", "-"], input=text, text=True)
    if again != text:
        sys.stdout.writelines(difflib.unified_diff(text.splitlines(True), again.splitlines(True)))
        sys.exit(f"the text after {name} does not survive")
