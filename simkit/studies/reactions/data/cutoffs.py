"""The last day whose posts a model could have been trained on."""

import datetime as dt
import re

# Fine-tuned and renamed models are left unknown, because they may have been trained later.
_SIZE = r"(:latest|[-:][\d.]+[bm]([-_]instruct)?([-_](q\d\w*|b?fp?16))?)?"
CUTOFFS = {
    # These two state no cutoff, so the month of their release stands in.
    "smollm2": dt.date(2024, 11, 30),
    r"qwen2\.5": dt.date(2024, 9, 30),
    r"llama-?3\.[13]": dt.date(2023, 12, 31),  # from Meta's model cards
}


def cutoff_of(model: str) -> dt.date | None:
    name = model.lower().rpartition("/")[2]
    return next((c for family, c in CUTOFFS.items() if re.fullmatch(family + _SIZE, name)), None)
