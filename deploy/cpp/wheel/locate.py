"""Prints, as a CMake list, the installed Paddle's folder and the shared libpython that its library refers to."""

import sys
import sysconfig
from importlib.metadata import distributions
from pathlib import Path

wheels = [*distributions(name="paddlepaddle"), *distributions(name="paddlepaddle-gpu")]
if not wheels or not wheels[0].version.startswith("3.2."):
    sys.exit(f"{sys.executable} has no Paddle 3.2. Run ./compile.sh first, or set PADDLE_INFERENCE_DIR to the SDK.")

name = f"libpython{sysconfig.get_config_var('LDVERSION')}.so.1.0"
folders = sysconfig.get_config_var("LIBDIR"), f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
found = [file for folder in folders if (file := Path(folder, name)).is_file()]
if not found:
    sys.exit(f"Paddle's wheel needs {name}, which is not in {' or '.join(folders)}. On Debian: install python3-dev.")
print(wheels[0].locate_file("paddle"), found[0], sep=";", end="")
