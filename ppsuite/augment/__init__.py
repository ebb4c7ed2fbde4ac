"""Random changes to a sample, applied alike to its picture and its labels."""
