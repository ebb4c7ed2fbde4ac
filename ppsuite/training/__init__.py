"""The one training loop, and all that it needs. `settings`, `batches`, `data` and `run` do not load Paddle."""
