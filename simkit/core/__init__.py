"""Predictors: plain functions from a stimulus and a context to a prediction."""

from simkit.core.context import Context
from simkit.core.predictors import Predictor, predictor, resolve_predictors

__all__ = ["Context", "Predictor", "predictor", "resolve_predictors"]
