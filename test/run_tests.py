"""Runs the unit tests and the lit tests of a build, and adds up their results."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path


def run_for_report(command, report):
    """Gives the JSON that the command writes, or None if it crashed before writing any."""
    report.unlink(missing_ok=True)
    status = subprocess.run(command, check=False).returncode
    return (json.loads(report.read_text()) if report.exists() else None), status


def unit_results(build):
    path = build / "test" / "unit.json"
    command = [build / "bin" / "unit_tests", "--gtest_brief=1", f"--gtest_output=json:{path}"]
    report, status = run_for_report(command, path)
    counts = Counter()
    for suite in report["testsuites"] if report else []:
        for test in suite["testsuite"]:
            ran = "passed" if test["result"] == "COMPLETED" else "skipped"
            counts["failed" if "failures" in test else ran] += 1
    counts["failed"] = max(counts["failed"], status != 0)
    return counts


def lit_results(build):
    path = build / "test" / "lit.json"
    tests = Path(__file__).parent
    command = [build / "bin" / "lit", "-sv", "--show-unsupported", "-o", path, tests]
    report, status = run_for_report(command, path)
    verdicts = {"PASS": "passed", "UNSUPPORTED": "skipped"}
    counts = Counter(verdicts.get(t["code"], "failed") for t in (report["tests"] if report else []))
    counts["failed"] = max(counts["failed"], status != 0)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--no-skips", action="store_true", help="fail if a test is skipped")
    options = parser.parse_args()
    counts = unit_results(options.build) + lit_results(options.build)
    if counts["skipped"]:
        print("The skipped tests, listed above, need an oracle that is not installed.")
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return int(counts["failed"] > 0 or (options.no_skips and counts["skipped"] > 0))


if __name__ == "__main__":
    sys.exit(main())
