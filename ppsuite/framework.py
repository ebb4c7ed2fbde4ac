"""The one import of Paddle, with the settings that must come before its first computation."""

import os
import warnings
from pathlib import Path


def _is_amd_with_avx2() -> bool:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    return "AuthenticAMD" in text and " avx2" in text


# Paddle's bundled MKL takes a path 2.5 times slower on AMD processors unless it is told to use AVX2.
if _is_amd_with_avx2():
    os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "5")
os.environ.setdefault("GLOG_minloglevel", "2")
warnings.filterwarnings("ignore", "No ccache found")
warnings.filterwarnings("ignore", "When training, we now always track")

import paddle  # noqa: E402

__all__ = ["paddle"]
