#!/usr/bin/env bash
# Scores a text recipe's latest run and writes its result files: ./start_test.sh [RECIPE] [MODEL] [--data PATH]
set -euo pipefail
source "$(dirname "$0")/tools/environment.sh"
[ -x "$python" ] || python=python3
exec "$python" "$(dirname "$0")/tools/test.py" "$@"
