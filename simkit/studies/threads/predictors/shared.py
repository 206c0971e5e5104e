"""What the simulators have in common, so that they meet on matched terms."""

from typing import Any

from pydantic import BaseModel, Field, create_model

from simkit.core.prompts import post_text, whole_sentences
from simkit.io.threads import Post
from simkit.llm import Model

POST_WORDS = 150
MAX_WORDS = 120
TEMPERATURE = 1.0

LENGTH = " It is about {words} words long."
OPENER = ' It begins with "{opener}".'
FORMAT = ' Answer in JSON, under "reply".'

# A model that is let stop at the next sentence's end runs on for about this many words.
RUN_ON = 10
# Without these, a small model may hand back the bare opener.
WORDS_AFTER_OPENER = 2

_BARRED = r'"“”{}\x5c\x00-\x1f\u2028'
_LETTER = f"[^ {_BARRED}]"
_WORD = f"( {_LETTER}{{1,24}})"
_REST_OF_SENTENCE = f"([^.!?{_BARRED}]|[0-9][.][0-9]){{0,240}}[.!?]?"


def shortened(text: str, words: int) -> str:
    """The text on one line, up to so many words."""
    return " ".join(text.split()[:words])


def opening(post: Post) -> str:
    """The post as prompts show it: its title, and its first 150 words."""
    return post_text(post.model_copy(update={"text": shortened(post.text, POST_WORDS)}))


def write_comment(model: Model, prompt: str, words: int | None = None, opener: str = "") -> str:
    """One comment, of about so many `words` and beginning with `opener`, where those are given.

    It is asked for in JSON, since a small model otherwise goes on to copy the thread above it.
    """
    # A small model ignores a length or an opener that is only asked for, so a pattern holds it.
    # It never ends a comment within a sentence, which would leave scraps that pass for variety.
    pattern = f"{opener}[,.!]?" if opener else f"[A-Za-z]{_LETTER}{{0,23}}"
    most = min(words or MAX_WORDS, MAX_WORDS)
    if words:
        prompt += LENGTH.format(words=most)
        least = max(most - RUN_ON, min(most - 1, WORDS_AFTER_OPENER))
        pattern += f"{_WORD}{{{least}}}( {_REST_OF_SENTENCE})?"
    else:
        pattern += f"{_WORD}{{0,{most}}}"
    if opener:
        prompt += OPENER.format(opener=opener)
    schema = _reply_schema(f"^{pattern}$" if model.info.small else None)
    reply = model.fill(prompt + FORMAT, schema, max_tokens=70 + 2 * most, temperature=TEMPERATURE)
    return whole_sentences(reply.model_dump()["reply"])


def _reply_schema(pattern: str | None) -> type[BaseModel]:
    def steer(schema: dict[str, Any]) -> None:
        # A grammar that has both a long pattern and a least length does not compile.
        if pattern:
            del schema["minLength"]
            schema["pattern"] = pattern

    return create_model("Reply", reply=(str, Field(min_length=1, json_schema_extra=steer)))
