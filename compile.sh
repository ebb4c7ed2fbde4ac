#!/usr/bin/env bash
# Installs ppsuite and builds its extension: in the active environment, or else in .venv.
#   --gpu    swap in Paddle's GPU build (PADDLE_CUDA=cu118|cu126|cu129; cu126 by default)
#   --test   add what the tests need
set -euo pipefail
cd "$(dirname "$0")"

gpu=false extras=""
for flag in "$@"; do
  case "$flag" in
    --gpu) gpu=true ;;
    --test) extras="[test]" ;;
    *) echo "usage: ./compile.sh [--gpu] [--test]" >&2; exit 2 ;;
  esac
done

fail() { echo "Error: $1" >&2; exit 2; }
supported() { "$1" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 13))' 2>/dev/null; }

make_venv() {
  for candidate in python3 python3.12 python3.11 python3.10 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[012]*/bin/python; do
    supported "$candidate" && "$candidate" -m venv --clear .venv && return
  done
  fail "ppsuite needs Python 3.10, 3.11 or 3.12 with venv. On Debian: apt-get install python3-venv python3-dev"
}

command -v "${CXX:-c++}" >/dev/null || fail "ppsuite needs a C++17 compiler. On Debian: apt-get install g++"
source tools/environment.sh
if [ "$python" = "$PWD/.venv/bin/python" ] && ! "$python" -m pip --version >/dev/null 2>&1; then make_venv; fi
supported "$python" || fail "$python is not Python 3.10 to 3.12. Deactivate that environment, and one will be made."

# Both builds of Paddle own the same files, and installing ppsuite brings the CPU build.
if "$python" -m pip show -q paddlepaddle-gpu 2>/dev/null; then gpu=true; fi
"$python" -m pip install --editable ".$extras"
if [ -n "$extras" ]; then "$python" -m pip install --no-deps --requirement tests/requirements-no-deps.txt; fi
if $gpu; then
  version=$("$python" -c 'from importlib.metadata import version; print(version("paddlepaddle"))')
  "$python" -m pip uninstall --yes paddlepaddle paddlepaddle-gpu
  if ! "$python" -m pip install "paddlepaddle-gpu==$version" \
    --index-url "https://www.paddlepaddle.org.cn/packages/stable/${PADDLE_CUDA:-cu126}/"; then
    "$python" -m pip install "paddlepaddle==$version"
    fail "Paddle's GPU build could not be installed, so the CPU build is back in place."
  fi
fi
"$python" -m ppsuite doctor
