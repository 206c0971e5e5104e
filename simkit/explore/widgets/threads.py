"""Reading real and simulated threads, with their names or without."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape

import ipywidgets as widgets
import numpy as np
from scipy.stats import binomtest

from simkit.explore.widgets.parts import button, follow, menu, panel
from simkit.io.threads import Thread
from simkit.report.display import paragraphs_html, plain_html

Simulated = Mapping[str, Mapping[str, Thread]]
SHOWN_CHARACTERS = 600


def needs_text(
    real: Callable[[], Mapping[str, Thread]],
    fetch: Callable[[], object],
    build: Callable[[Mapping[str, Thread]], widgets.Widget],
) -> widgets.Widget:
    """`build(real())`, or an offer to `fetch` the real threads where they are absent."""
    if found := real():
        return build(found)
    status = widgets.HTML()
    offer = "This needs real comments, which the project does not hold. Run `simkit fetch reddit`."

    def get() -> str:
        fetch()
        if found := real():
            box.children = [build(found)]
        return "The dataset does not hold this run's threads."

    box = panel(
        "fetch", widgets.HTML(paragraphs_html([offer])), button("Fetch it now", get, status), status
    )
    return box


def _short(text: str) -> str:
    return text[:SHOWN_CHARACTERS] + "…" * (len(text) > SHOWN_CHARACTERS)


def _comments(thread: Thread, heading: str) -> str:
    rows = [
        f'<p style="margin:0.4em 0 0.4em {min(thread.depths[at] - 1, 8) * 1.2:g}em;'
        f'padding-left:0.6em;border-left:2px solid #bbb">{escape(_short(text))}</p>'
        for at in thread.walk
        if (text := thread.comments[at].text)
    ]
    return plain_html(f"<h4>{escape(heading)}</h4>{''.join(rows)}")


def _post(thread: Thread) -> str:
    return paragraphs_html([_short(thread.text)], thread.title)


def thread_reader(simulated: Simulated, real: Mapping[str, Thread]) -> widgets.VBox:
    """One post's real thread beside a simulator's."""
    options = [
        (f"{i}. {(t.title or name)[:90]}", name) for i, (name, t) in enumerate(real.items(), 1)
    ]
    post = widgets.Dropdown(options=options, description="Post", layout={"width": "40em"})
    simulator = menu("Simulator", (name for own in simulated.values() for name in own))
    opening, left, right = widgets.HTML(), *(widgets.HTML(layout={"width": "48%"}) for _ in "lr")

    def draw() -> None:
        opening.value, left.value = _post(real[post.value]), _comments(real[post.value], "Real")
        ours = simulated.get(post.value, {}).get(simulator.value)
        right.value = _comments(ours, simulator.value) if ours else paragraphs_html(["It failed."])

    follow(draw, post, simulator)
    return panel("threads", [post, simulator], opening, [left, right])


def score_line(right: int, played: int) -> str:
    low, high = binomtest(right, played).proportion_ci()
    reading = "You can tell them apart." if low > 0.5 else "That could be guessing."
    if high < 0.5:
        reading = "You tend to take the simulated for the real."
    return f"{right} of {played} right: {right / played:.0%} [{low:.0%}, {high:.0%}]. {reading}"


def guessing_game(simulated: Simulated, real: Mapping[str, Thread]) -> widgets.VBox:
    """Shows a few comments of unknown origin at a time. No post comes up twice."""
    simulator = menu("Simulator", (name for own in simulated.values() for name in own))
    shown, status = widgets.HTML(), widgets.HTML()
    rng = np.random.default_rng()
    deck: list[tuple[str, bool]] = []
    results: list[bool] = []

    def readable(post: str) -> list[int]:
        """The places that both threads can show, so that a gap gives neither away."""
        pairs = zip(real[post].comments, simulated[post][simulator.value].comments, strict=False)
        return [at for at, (theirs, ours) in enumerate(pairs) if theirs.readable and ours.readable]

    def deal() -> None:
        if not deck:
            shown.value = paragraphs_html(["No posts are left for this simulator."])
            return
        post, is_real = deck[-1]
        thread = real[post] if is_real else simulated[post][simulator.value]
        some = thread.replace(comments=[thread.comments[at] for at in readable(post)[:5]])
        shown.value = _post(real[post]) + _comments(some, "Are these comments real?")

    def start() -> None:
        posts = [p for p in real if simulator.value in simulated.get(p, {}) and readable(p)]
        deck[:] = [(str(post), bool(rng.integers(2))) for post in rng.permutation(posts)]
        results.clear()
        status.value = ""
        deal()

    def guess(says_real: bool) -> str:
        if not deck:
            return score_line(sum(results), len(results)) if results else ""
        _, is_real = deck.pop()
        results.append(says_real == is_real)
        deal()
        truth = f"Those were {'real' if is_real else 'simulated'}."
        return f"{truth} {score_line(sum(results), len(results))}"

    follow(start, simulator)
    answers = [button(n, partial(guess, n == "Real"), status) for n in ("Real", "Simulated")]
    return panel("game", [simulator, *answers], status, shown)
