#!/usr/bin/env bash
# Trains a text detector on generated pictures for two minutes, then scores, exports and runs it.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
ppsuite() { echo "+ ppsuite $*" >&2; "$python" -m ppsuite "$@"; }

mkdir -p outputs
demo=$(mktemp -d outputs/demo-XXXX)
ppsuite data synth scenes --out "$demo/train" --count 600 --seed 1
ppsuite data synth scenes --out "$demo/unseen" --count 24 --seed 2
ppsuite train pan_lite train.validations=1 train.batch_size=8 data.max_val=24 --data "$demo/train" --out "$demo/run" --minutes 2
ppsuite export "$demo/run" --out "$demo/model"
ppsuite eval "$demo/model" --data "$demo/unseen"
ppsuite predict "$demo/model" "$demo/unseen" --out "$demo/found" >/dev/null
overlays=("$demo"/found/*.overlay.jpg)
echo "Open ${overlays[0]}"
