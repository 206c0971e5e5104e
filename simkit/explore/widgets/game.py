"""Guessing whether comments are real or simulated."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import ipywidgets as widgets
import numpy as np
from scipy.stats import binomtest

from simkit.explore.widgets.markup import comments_html, post_html
from simkit.explore.widgets.parts import Panel, follow, say
from simkit.explore.widgets.threads import Simulated, simulator_menu
from simkit.io.threads import Thread
from simkit.report.display import paragraphs_html

SHOWN_COMMENTS = 5
HOW = (
    "Each simulator has its own score, and no post comes up twice. The 95% confidence interval is "
    "exact if you choose beforehand how many posts to play."
)


def score_line(right: int, played: int) -> str:
    low, high = binomtest(right, played).proportion_ci()
    reading = "You can tell them apart." if low > 0.5 else "That could be guessing."
    if high < 0.5:
        reading = "You tend to mistake simulated threads for real ones."
    return f"{right} of {played} right: {right / played:.0%} [{low:.0%}, {high:.0%}]. {reading}"


@dataclass
class Round:
    """One post that was dealt. `right` is None until it has been answered."""

    post: str
    is_real: bool
    right: bool | None = None


def guessing_game(
    simulated: Simulated, real: Mapping[str, Thread], revealed: set[str] | None = None
) -> widgets.VBox:
    """Shows a few comments of unknown origin at a time, and keeps a score for each simulator.

    Args:
        simulated: Threads by post and then by simulator.
        real: The real threads, by post.
        revealed: Posts that have been seen elsewhere. It gets each one that is dealt.
    """
    seen, rng = set[str]() if revealed is None else revealed, np.random.default_rng()
    (simulator, note), shown, status = simulator_menu(simulated), widgets.HTML(), widgets.HTML()
    says_real, says_simulated, onward = (
        widgets.Button(description=name) for name in ("Real", "Simulated", "Next post")
    )
    rounds: dict[str, list[Round]] = defaultdict(list)

    def readable(post: str) -> list[int]:
        """The places that both threads can show, so that a gap gives neither away."""
        ours = simulated.get(post, {}).get(simulator.value)
        pairs = zip(real[post].comments, ours.comments if ours else (), strict=False)
        return [at for at, pair in enumerate(pairs) if all(each.readable for each in pair)]

    def left() -> list[str]:
        return [post for post in real if post not in seen and readable(post)]

    def waiting() -> Round | None:
        return next((each for each in rounds[simulator.value] if each.right is None), None)

    def deal() -> None:
        if not waiting() and (posts := left()):
            seen.add(post := posts[rng.integers(len(posts))])
            rounds[simulator.value].append(Round(post, bool(rng.integers(2))))
        draw()

    def guess(is_real: bool) -> None:
        # Only Next deals, so the second click of a double click finds nothing to answer.
        if now := waiting():
            now.right = is_real == now.is_real
            draw()

    def draw() -> None:
        own, lines = rounds[simulator.value], []
        if own:
            post, is_real = own[-1].post, own[-1].is_real
            thread = real[post] if is_real else simulated[post][simulator.value]
            some = [thread.comments[at] for at in readable(post)[:SHOWN_COMMENTS]]
            shown.value = post_html(real[post]) + comments_html(
                thread.replace(comments=some), "Are these comments real?", authors=False
            )
            lines += [] if waiting() else [f"Those were {'real' if is_real else 'simulated'}."]
        else:
            shown.value = ""
        if results := [each.right for each in own if each.right is not None]:
            lines.append(score_line(sum(results), len(results)))
        if not waiting() and not left():
            lines.append("No posts are left for this simulator.")
        status.value = paragraphs_html([" ".join(lines)])
        says_real.disabled = says_simulated.disabled = not waiting()
        onward.disabled = bool(waiting()) or not left()

    says_real.on_click(lambda _: guess(True))
    says_simulated.on_click(lambda _: guess(False))
    onward.on_click(lambda _: deal())
    follow(lambda: draw() if rounds[simulator.value] else deal(), simulator)
    controls = [simulator, says_real, says_simulated, onward]
    return Panel("game", say(HOW), note, controls, status, shown)
