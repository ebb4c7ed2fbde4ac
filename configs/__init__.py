"""Recipes: one flat Python file each. Installed as `ppsuite.recipes`."""
