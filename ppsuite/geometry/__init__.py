"""Polygons, boxes, masks and warps: the door to the compiled kernels."""
