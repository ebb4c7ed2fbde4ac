#!/usr/bin/env bash
# Builds deploy/cpp/build/ppsuite_infer: against the SDK in $PADDLE_INFERENCE_DIR, or else the installed Paddle wheel.
# Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")"

if ! command -v cmake >/dev/null; then
  echo "Error: the build needs CMake, OpenCV and nlohmann/json. On Debian:" >&2
  echo "  apt-get install cmake libopencv-core-dev libopencv-imgproc-dev libopencv-imgcodecs-dev nlohmann-json3-dev" >&2
  exit 2
fi
source ../../tools/environment.sh
cmake -S . -B build -DPADDLE_INFERENCE_DIR="${PADDLE_INFERENCE_DIR:-}" -DPPSUITE_PYTHON="$python" "$@"
cmake --build build --parallel "$(nproc)"
