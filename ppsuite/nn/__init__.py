"""Backbones, blocks and losses that the tasks share."""

import ppsuite.framework  # noqa: F401
