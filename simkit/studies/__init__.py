"""The built-in studies. Each declares its cases, predictors and metrics to the one pipeline."""
