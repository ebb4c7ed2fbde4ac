"""The one import of Paddle, with the settings that must come before its first computation."""

import os
import warnings
from pathlib import Path

from ppsuite.errors import UserError


def _is_amd_with_avx2() -> bool:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    return "AuthenticAMD" in text and " avx2" in text


# Paddle's bundled MKL takes a path 2.5 times slower on AMD processors unless it is told to use AVX2.
if _is_amd_with_avx2():
    os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "5")
os.environ.setdefault("GLOG_minloglevel", "2")
warnings.filterwarnings("ignore", "No ccache found")
warnings.filterwarnings("ignore", r"\s*Non compatible API")  # said of every call that PyTorch spells otherwise
warnings.filterwarnings("ignore", "When training, we now always track")

import paddle  # noqa: E402

__all__ = ["gpu_count", "paddle", "require_gpu"]


def gpu_count() -> int:
    """The GPUs that this build of Paddle can use."""
    return paddle.device.cuda.device_count() if paddle.is_compiled_with_cuda() else 0


def require_gpu(number: int) -> None:
    """Refuse a GPU that is not there."""
    if not paddle.is_compiled_with_cuda():
        raise UserError("This is Paddle's CPU build. Use the device cpu, or get the GPU build: ./compile.sh --gpu")
    if number >= gpu_count():
        raise UserError(f"There is no gpu:{number}; Paddle sees {gpu_count()}. Check CUDA_VISIBLE_DEVICES.")
