"""From pixels to a result: the model folder, engines and the predictor. Nothing here loads Paddle unasked."""
