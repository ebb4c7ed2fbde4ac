"""Compiled kernels, one module for each file in `csrc/binding`. Reach them through `geometry` or `nn`."""
