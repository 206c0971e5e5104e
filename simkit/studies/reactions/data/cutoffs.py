"""The last day whose posts a model could have been trained on."""

import datetime as dt
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Cutoff:
    date: dt.date
    source: str


# Fine-tuned and renamed models are left unknown, because they may have been trained later.
_SIZE = r"(:latest|[-:][\d.]+[bm]([-_]instruct)?([-_](q\d\w*|b?fp?16))?)?"
CUTOFFS = {
    "smollm2": Cutoff(dt.date(2024, 11, 30), "its release in November 2024; no cutoff is stated"),
    r"qwen2\.5": Cutoff(dt.date(2024, 9, 30), "its release in September 2024; no cutoff is stated"),
    r"llama-?3\.1": Cutoff(dt.date(2023, 12, 31), "Meta's model card for Llama 3.1"),
    r"llama-?3\.3": Cutoff(dt.date(2023, 12, 31), "Meta's model card for Llama 3.3"),
}


def cutoff_of(model: str) -> Cutoff | None:
    name = model.lower().rpartition("/")[2]
    return next((c for family, c in CUTOFFS.items() if re.fullmatch(family + _SIZE, name)), None)
