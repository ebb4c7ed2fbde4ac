"""The HTTP service that `ppsuite serve` runs, and its page."""
