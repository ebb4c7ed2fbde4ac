"""The kernels and their bindings, built again with AddressSanitizer and UBSan, pass their own tests."""

import os
import runpy
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ppsuite.framework import paddle
from ppsuite.nn import native

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sanitizers are loaded with LD_PRELOAD")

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


def run_tests(folder, *arguments, **settings):
    # Python is not C++, so the C++ library is loaded beside the sanitizer, which must find its `throw`.
    libraries = [subprocess.getoutput(f"g++ -print-file-name={name}") for name in ("libasan.so", "libstdc++.so")]
    settings = {"LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0", **settings}  # Python leaks
    command = [sys.executable, "-c", RUN, folder, "-q", "--capture=no", "-p", "no:cacheprovider", *arguments]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[:5000]


def test_the_inference_kernels(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    build(KERNELS, tmp_path)
    run_tests(tmp_path, "tests/deploy/test_odd_arrays.py", *(f"tests/geometry/test_{name}.py" for name in TESTS))


@pytest.mark.skipif(not native.enabled, reason="the training kernels are unsupported or switched off")
def test_the_training_kernels(tmp_path, monkeypatch):
    """Paddle frees some of its own arrays with the wrong `delete`, and under the sanitizer does not find its MKL."""
    monkeypatch.chdir(ROOT)
    build(["train"], tmp_path)
    settings = {
        "ASAN_OPTIONS": "detect_leaks=0:alloc_dealloc_mismatch=0",
        "LD_LIBRARY_PATH": str(Path(paddle.__file__).parent / "libs"),
        "FLAGS_use_system_allocator": "1",  # each tensor is then a block of its own, with guards round it
    }
    run_tests(tmp_path, "tests/nn/test_ops.py", "-k", "not exports", **settings)
