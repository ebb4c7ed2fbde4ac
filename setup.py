"""Builds one extension module, `ppsuite._native.NAME`, for each `csrc/binding/NAME.pyx`."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# No -march flag: a wheel must run on any x86-64, so kernels choose their vector instructions at run time.
FLAGS = ["/std:c++17", "/O2"] if sys.platform == "win32" else ["-std=c++17", "-O3", "-g0"]


def extensions(pattern: str = "*") -> list[Extension]:
    """A binding names the C++ files that it needs in its `# distutils: sources =` line."""
    modules = [
        Extension(
            f"ppsuite._native.{binding.stem}",
            [binding.as_posix()],
            include_dirs=["csrc"],
            language="c++",
            extra_compile_args=FLAGS,
        )
        for binding in sorted(Path("csrc/binding").glob(f"{pattern}.pyx"))
    ]
    directives = {"language_level": 3, "boundscheck": False, "wraparound": False}
    return cythonize(modules, build_dir="build/cython", compiler_directives=directives)


if __name__ == "__main__":
    setup(
        packages=[*find_packages(include=["ppsuite*"]), "ppsuite.recipes"],
        package_dir={"ppsuite": "ppsuite", "ppsuite.recipes": "configs"},
        package_data={
            "": ["py.typed", "*.pyi", "*.html", "*.txt"],
            "ppsuite": ["models/*/*"],
            "ppsuite.server": ["static/*", "templates/*"],
        },
        ext_modules=extensions(),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
