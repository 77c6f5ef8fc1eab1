"""SciPy's own tests, from the installed SciPy, with our functions swapped in."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SUITES = [
    "scipy.spatial.tests.test_distance",
    "scipy.cluster.hierarchy.tests.test_hierarchy",
    "scipy.cluster.vq.tests.test_vq",
]


@pytest.mark.parametrize("suite", SUITES)
def test_only_documented_departures_fail(suite, tmp_path, child_environment):
    documented = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/scipy.md").read_text("utf-8")))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "tests.scipy_swap", "--pyargs", suite]
    run = subprocess.run(
        [*command, "--tb=line"],
        cwd=tmp_path,
        env=child_environment,
        capture_output=True,
        text=True,
    )
    failed = set(re.findall(r"^(?:FAILED|ERROR) .*?::(test_\w+)", run.stdout, re.MULTILINE))
    passed = re.search(r"(\d+) passed", run.stdout)
    assert passed, run.stdout + run.stderr
    assert int(passed[1]) > 20, run.stdout
    assert failed <= documented, run.stdout
