"""What answer labels say by themselves: a rank on a usual scale, or that there is no answer."""

import re
from collections.abc import Collection

from simkit.io.shares import folded

_DEGREES = {
    "not at all": 1,
    "not": 2,
    "not very": 3,
    "not too": 3,
    "not so": 3,
    "slightly": 4,
    "a little": 4,
    "somewhat": 5,
    "fairly": 6,
    "pretty": 6,
    "moderately": 7,
    "": 8,
    "quite": 9,
    "mostly": 9,
    "very": 10,
    "strongly": 10,
    "extremely": 11,
    "completely": 11,
}
_BEFORE_OR_AFTER = "|".join(sorted(filter(None, _DEGREES), key=len, reverse=True))
_GRADED = re.compile(rf"(?:({_BEFORE_OR_AFTER}) )?(\w+)(?: ({_BEFORE_OR_AFTER}))?")
_OPPOSITES = {
    *[("oppose", "support"), ("oppose", "favor"), ("oppose", "favour"), ("bad", "good")],
    *[("negative", "positive"), ("liberal", "conservative"), ("difficult", "easy")],
}
_MIDDLE = re.compile(r"neither .*|neutral|moderate")
_SERIES = [
    ["never", "rarely", "seldom", "sometimes", "about half the time", "often", "very often"],
    ["never", "rarely", "sometimes", "about half the time", "often", "most of the time", "always"],
    ["very poor", "poor", "fair", "average", "good", "very good", "excellent"],
    ["none at all", "not at all", "a little", "a moderate amount", "a lot", "a great deal"],
    ["very low", "low", "medium", "high", "very high"],
    ["definitely not", "probably not", "might or might not", "probably yes", "definitely yes"],
]
_NO_ANSWER = re.compile(
    r"(i )?(don'?t know|do not know|prefer not to (say|answer))( ?/.*)?|dk|refused|no answer"
    r"|not applicable|inapplicable|skipped|missing|[-.?]"
)


def plain(label: str) -> str:
    """The same for labels that differ only in case, spacing, apostrophes or a full stop."""
    text = folded(label.replace("’", "'").replace("_", " "))
    return text.removesuffix(".") or text


def is_no_answer(label: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(plain(label)))


def in_order(labels: Collection[str]) -> list[str] | None:
    """Plain labels from lowest to highest, or None unless their words leave no doubt."""
    for series in _SERIES:
        if set(labels) <= set(series):
            return sorted(labels, key=series.index)
    middle = [label for label in labels if _MIDDLE.fullmatch(label)]
    graded = {label: _GRADED.fullmatch(label) for label in labels if label not in middle}
    parts = {label: (m[2], _DEGREES[m[1] or m[3] or ""]) for label, m in graded.items() if m}
    stems = {stem for stem, _ in parts.values()}
    lower = [
        low
        for low in stems
        for high in stems
        if (low, high) in _OPPOSITES or re.fullmatch(f"(dis|un|in|im){high}", low)
    ]
    if len(parts) < len(graded) or len(stems) != 1 + bool(lower) or (middle and not lower):
        return None
    ranks = {label: -rank if stem in lower else rank for label, (stem, rank) in parts.items()}
    ranks |= dict.fromkeys(middle, 0)
    return sorted(ranks, key=ranks.__getitem__) if len(set(ranks.values())) == len(ranks) else None
