"""The variants that this processor can run but did not choose."""

import subprocess
import sys
from pathlib import Path

import pytest

from cluster_ext import _core
from tests.workload import digests

ROOT = Path(__file__).parents[1]
OTHERS = [name for name in _core.instruction_sets() if name != _core.instruction_set]
VECTORISED = ["distance", "measures", "linkage", "tree_functions", "kmeans", "partitioning"]
VECTORISED += [
    "nulls",
    "ordination",
    "outliers",
    "shared_sums",
    "variable_weights",
    "linkage_stages",
    "linkage_centroids",
]


def run_python(environment, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", OTHERS)
def test_variant_passes_the_kernel_tests(name, child_environment):
    files = [f"tests/test_{topic}.py" for topic in VECTORISED]
    run = run_python(child_environment | {"CLUSTER_EXT_ISA": name}, "-m", "pytest", "-q", *files)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("name", OTHERS)
def test_variant_gives_the_same_bits(name, child_environment):
    run = run_python(child_environment | {"CLUSTER_EXT_ISA": name}, "-m", "tests.workload")
    assert run.stdout.strip() == str(digests()), run.stderr


@pytest.mark.parametrize("name", _core.instruction_sets())
def test_the_named_variant_is_the_one_loaded(name, child_environment):
    code = "from cluster_ext._core import metrics; print(metrics.__file__)"
    run = run_python(child_environment | {"CLUSTER_EXT_ISA": name}, "-c", code)
    assert Path(run.stdout).parent.name == name


def test_an_unknown_variant_is_refused(child_environment):
    run = run_python(child_environment | {"CLUSTER_EXT_ISA": "mmx"}, "-c", "import cluster_ext")
    assert "CLUSTER_EXT_ISA must be one of" in run.stderr
