"""Formats for outlined text and for word crops."""
