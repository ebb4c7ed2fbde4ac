"""Checking, splitting and making labelled data."""
