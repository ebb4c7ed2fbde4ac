"""Boxes and a semantic map from one anchor-free YOLO network."""
