"""The inference kernels and their bindings, built again with AddressSanitizer and UBSan, pass their own tests."""

import os
import runpy
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
KERNELS = ("aggregation", "ctc", "fusion", "mls", "nms", "size_policy", "strips")
TESTS = ("aggregation", "boxes", "ctc", "db_shapes", "fusion", "mls", "pages", "sizing", "strips")
SANITIZE = ["g++", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
FLAGS = ["-std=c++17", "-O0", "-g1", "-fPIC", "-D_GLIBCXX_ASSERTIONS", "-Icsrc", f"-I{sysconfig.get_path('include')}"]
# Only the rebuilt modules can be found. A sanitizer's report must not be captured, as it ends the process.
RUN = "import sys, pytest, ppsuite._native as n; n.__path__[:] = sys.argv[1:2]; sys.exit(pytest.main(sys.argv[2:]))"


def build(names, folder):
    extensions = runpy.run_path("setup.py")["extensions"]
    modules = {name: extensions(name)[0].sources for name in names}
    objects = {source: folder / f"{source.replace('/', '_')}.o" for sources in modules.values() for source in sources}
    commands = [[*SANITIZE, *FLAGS, "-c", source, "-o", file] for source, file in objects.items()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(subprocess.check_call, commands))
    for name, sources in modules.items():
        subprocess.check_call([*SANITIZE, "-shared", *map(objects.get, sources), "-o", folder / f"{name}.so"])


def run_tests(folder, *arguments):
    # Python is not C++, so the C++ library is loaded beside the sanitizer, which must find its `throw`.
    libraries = [subprocess.getoutput(f"g++ -print-file-name={name}") for name in ("libasan.so", "libstdc++.so")]
    settings = {"LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0"}  # Python frees little as it ends
    command = [sys.executable, "-c", RUN, folder, "-q", "--capture=no", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)


@pytest.mark.skipif(sys.platform != "linux", reason="the sanitizers are loaded with LD_PRELOAD")
def test_the_kernels_pass_under_the_sanitizers(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    build(KERNELS, tmp_path)
    done = run_tests(tmp_path, "tests/deploy/test_odd_arrays.py", *(f"tests/geometry/test_{name}.py" for name in TESTS))
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[:5000]
