"""Named prompts, which an entry of `predictors` can replace."""

from collections.abc import Iterable, Mapping
from string import Formatter
from typing import Any, Self

from simkit.errors import InputError, suggest


class Prompt(str):
    """A named prompt template, which an entry of `predictors` can replace.

    Args:
        name: The name by which an entry's `prompts` replaces it.
        text: The template, with `{fields}` in braces.
        also: Further fields that a replacement may use.

    Example:
        >>> ASK = simkit.Prompt("ask", "Will people like {thing}?")
        >>> @simkit.predictor(prompts=[ASK])
        ... def mine(stimulus, context):
        ...     return context.model.choose(context.prompt(ASK, thing=stimulus), ["yes", "no"])
    """

    name: str
    fields: set[str]

    def __new__(cls, name: str, text: str, also: Iterable[str] = ()) -> Self:
        prompt = super().__new__(cls, text)
        prompt.name, prompt.fields = name, {*_fields_in(text), *also}
        return prompt

    def __getnewargs__(self) -> Any:
        return self.name, str(self)


def _fields_in(text: str) -> list[str]:
    """Each pair of braces with all that it holds, so that only a plain name can match a field."""
    return [
        f"{name}{f'!{conversion}' if conversion else ''}{f':{form}' if form else ''}"
        for _, name, form, conversion in Formatter().parse(text)
        if name is not None
    ]


def checked_prompts(given: Any, declared: Iterable[Prompt]) -> dict[str, str]:
    """The replacements in an entry's `prompts`, once their names and fields are known to exist."""
    known = {prompt.name: prompt.fields for prompt in declared}
    if not isinstance(given, Mapping):
        raise InputError(f"prompts: found {given!r:.60}. Give a mapping of names to text.")
    for name, text in given.items():
        if name not in known:
            raise InputError(f"prompts: it has none named '{name}'. {suggest(name, known)}")
        if not isinstance(text, str):
            raise InputError(f"prompts: {name}: found {text!r:.60}. Give text, in quotes.")
        try:
            used = _fields_in(text)
        except ValueError:
            raise InputError(
                f"prompts: {name}: a brace is unmatched. For a literal one, write it twice."
            ) from None
        for field in (field for field in used if field not in known[name]):
            raise InputError(
                f"prompts: {name}: unknown field '{{{field}}}'. {suggest(field, known[name])} "
                "For a brace itself, write it twice."
            )
    return dict(given)
