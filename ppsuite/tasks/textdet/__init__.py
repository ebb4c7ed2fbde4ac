"""Text detection with PANet (Wang et al., 2019)."""
