"""A baseline with no language model: ridge regression on a text's words."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

PENALTY = 3.0


def fit_text_ridge(table: pd.DataFrame, categories: Sequence[str], target: Any) -> Any:
    """A fitted scikit-learn pipeline, on the TF-IDF of `text` and on some `categories`."""
    from sklearn.compose import make_column_transformer
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    features = make_column_transformer(
        (TfidfVectorizer(sublinear_tf=True), "text"),
        (OneHotEncoder(handle_unknown="ignore"), list(categories)),
    )
    return make_pipeline(features, Ridge(alpha=PENALTY)).fit(table, target)
