# Sourced by the scripts. Sets $python: that of the active environment, or else that of the checkout's .venv.
# Conda's base environment is active in every shell, so it does not count.
python="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.venv/bin/python"
if [ -n "${VIRTUAL_ENV:-}" ]; then
  python="$VIRTUAL_ENV/bin/python"
elif [ -n "${CONDA_PREFIX:-}" ] && [ "${CONDA_DEFAULT_ENV:-}" != base ]; then
  python="$CONDA_PREFIX/bin/python"
fi
