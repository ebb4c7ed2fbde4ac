"""Text recognition, trained with Learn to Augment (Luo et al., 2020)."""
