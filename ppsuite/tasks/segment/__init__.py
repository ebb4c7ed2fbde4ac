"""Semantic and instance segmentation with U-Nets (Ronneberger et al., 2015)."""
