"""How a post is shown to a model, and how what it wrote is tidied."""

import re

from simkit.io.case_records import Stimulus

SENTENCE_END = re.compile(r"[.!?]['\")”]?(?=\s|$)")


def whole_sentences(text: str) -> str:
    """The text without quotes around it or, if a token limit left one, a broken last sentence."""
    text = " ".join(text.split()).strip('"“”')
    ends = list(SENTENCE_END.finditer(text))
    return text[: ends[-1].end()] if ends else text


# It opens every prompt about a case, so a back end computes it once.
POST = """\
A post{where}. Its readers: {audience}.

{title}{text}

"""


def points_question(stimulus: Stimulus) -> str:
    """For the recall check."""
    return post_text(stimulus) + "This post is real. How many points did it get?"


def post_text(stimulus: Stimulus) -> str:
    """The stimulus as every prompt shows it."""
    where = f" on {stimulus.platform}" if stimulus.platform else ""
    where += f" ({stimulus.topic})" if stimulus.topic else ""
    where += f", {stimulus.date:%B %Y}" if stimulus.date else ""
    title = f"Title: {stimulus.title}\n" if stimulus.title else ""
    audience = stimulus.audience.rstrip(".")
    return POST.format(where=where, audience=audience, title=title, text=stimulus.text)
