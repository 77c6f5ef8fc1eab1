"""Build every ``src/*/name.pyx`` into ``cluster_ext._core.name``.

A module that cimports ``simd`` is translated once and compiled once per instruction set, into
``cluster_ext/_core/<set>/``. ``CLUSTER_EXT_OPENMP=0`` builds without threads, and
``CLUSTER_EXT_CHECKED=1`` turns Cython's bounds checks on.
"""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

CORE = "cluster_ext._core"
# Cython finds a cimported module by its package path, so the sources are copied into one.
STAGE = Path("build/cython")
STAGED_CORE = STAGE / "cluster_ext/_core"

INSTRUCTION_SETS: dict[str, list[str]] = {"baseline": []}
if sysconfig.get_platform().endswith("x86_64"):
    INSTRUCTION_SETS["avx2"] = ["-mavx2", "-mfma"]
    INSTRUCTION_SETS["avx512"] = ["-mfma", *(f"-mavx512{part}" for part in ("f", "dq", "bw", "vl"))]

# No contraction: a sum has the same bits on every processor, and the same as SciPy's.
CHECKED = os.environ.get("CLUSTER_EXT_CHECKED") == "1"
FLAGS = ["-ffp-contract=off", "-fno-math-errno", *(["-O1", "-g1"] if CHECKED else ["-O3", "-g0"])]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "cpow": True,
    "auto_pickle": False,
    "binding": False,
}


def write_if_changed(path: Path, text: str) -> str:
    """Leave an unchanged file's date alone, so that builds stay incremental."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")
    return str(path)


def extensions() -> list[Extension]:
    for package in (STAGED_CORE, STAGED_CORE.parent):
        write_if_changed(package / "__init__.py", "")
    sources = sorted(Path("src").glob("*/*.*"))
    for source in sources:
        write_if_changed(STAGED_CORE / source.name, source.read_text("utf-8"))
    modules = [
        Extension(f"{CORE}.{source.stem}", [str(STAGED_CORE / source.name)])
        for source in sources
        if source.suffix == ".pyx"
    ]
    translated = cythonize(
        [*modules, Extension(f"{CORE}.cython_runtime", [str(STAGED_CORE / "cython_runtime.c")])],
        compiler_directives=DIRECTIVES,
        include_path=[str(STAGE)],
        shared_utility_qualified_name=f"{CORE}.cython_runtime",
        nthreads=os.cpu_count() or 1,
    )
    return [variant for module in translated for variant in variants(module)]


def variants(module: Extension) -> list[Extension]:
    c_file = Path(module.sources[0])
    if '#include "simd.h"' not in c_file.read_text("utf-8"):
        return [Extension(module.name, [str(c_file)], extra_compile_args=[*FLAGS])]
    return [
        Extension(
            f"{CORE}.{name}.{c_file.stem}",
            # A source file of its own gives each variant its own object file.
            [write_if_changed(STAGED_CORE / name / c_file.name, f'#include "../{c_file.name}"\n')],
            depends=[str(c_file), str(STAGED_CORE / "simd.h")],
            extra_compile_args=[*FLAGS, *flags],
        )
        for name, flags in INSTRUCTION_SETS.items()
    ]


class BuildCore(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extension(self, extension: Extension) -> None:
        """Only the threads module uses OpenMP, and it does without if the compiler has none."""
        if extension.name == f"{CORE}.threads" and os.environ.get("CLUSTER_EXT_OPENMP") != "0":
            threaded = Extension(
                extension.name,
                extension.sources,
                extra_compile_args=[*FLAGS, "-fopenmp"],
                extra_link_args=["-fopenmp"],
            )
            threaded._needs_stub = False
            try:
                return super().build_extension(threaded)
            except CompileError, LinkError:
                self.warn("this compiler has no OpenMP: cluster_ext will run on one thread")
        return super().build_extension(extension)

    def copy_extensions_to_source(self) -> None:
        """A module left by an earlier build could hide one that has moved."""
        for built in Path("cluster_ext/_core").rglob(f"*{sysconfig.get_config_var('EXT_SUFFIX')}"):
            built.unlink()
        for name in INSTRUCTION_SETS:
            Path("cluster_ext/_core", name).mkdir(exist_ok=True)
        super().copy_extensions_to_source()


if __name__ == "__main__":
    setup(ext_modules=extensions(), cmdclass={"build_ext": BuildCore})
