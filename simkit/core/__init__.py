"""What every study shares. It names no study and no built-in predictor."""
