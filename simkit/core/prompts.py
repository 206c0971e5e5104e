"""Tidying what a model wrote."""

import re


def whole_sentences(text: str) -> str:
    """The text without quotes around it or, if a token limit left one, a broken last sentence."""
    text = " ".join(text.split()).strip('"“”')
    ends = list(re.finditer(r"[.!?]['\")”]?(?=\s|$)", text))
    return text[: ends[-1].end()] if ends else text
