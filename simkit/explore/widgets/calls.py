"""Reading the prompts and replies behind an answer."""

from collections.abc import Sequence
from html import escape

import ipywidgets as widgets

from simkit.explore.widgets.parts import WIDE, follow
from simkit.llm import Call
from simkit.report.display import paragraphs_html, plain_html


class CallReader(widgets.VBox):
    """A list of model calls, and the whole of the chosen one. `if_none` is for an empty list."""

    def __init__(self, if_none: str) -> None:
        self._list, self._text = widgets.Select(layout=WIDE), widgets.HTML()
        self._if_none = if_none
        super().__init__([self._list, self._text])
        follow(self._draw, self._list)

    def show(self, calls: Sequence[Call]) -> None:
        self._list.options = [
            (f"{i}. {_who(call.agent)}, {call.verb}: {call.reply[:120]}", call)
            for i, call in enumerate(calls, 1)
        ]
        self._list.index = 0 if calls else None
        self._list.rows = min(max(len(calls), 2), 7)
        self._list.layout.display = None if len(calls) > 1 else "none"

    def _draw(self) -> None:
        if (call := self._list.value) is None:
            self._text.value = paragraphs_html([self._if_none])
            return
        parts = {"Prompt": call.prompt, "Reply": call.reply or call.error}
        self._text.value = plain_html(
            "".join(
                f'<h4>{name}</h4><div class="verbatim">{escape(text)}</div>'
                for name, text in parts.items()
            )
        )


def _who(agent: str) -> str:
    return f"agent {agent}" if agent.isdecimal() else agent or "the predictor"
