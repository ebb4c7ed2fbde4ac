"""OCR, segmentation and detection on PaddlePaddle."""

__version__ = "0.1.0"
