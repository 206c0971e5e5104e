"""Reading real and simulated threads side by side."""

from collections.abc import Callable, Mapping

import ipywidgets as widgets

from simkit.explore.widgets.markup import comments_html, post_html
from simkit.explore.widgets.parts import COLUMN, Panel, button, follow, menu, numbered_menu, say
from simkit.io.threads import Thread
from simkit.report.display import paragraphs_html

Simulated = Mapping[str, Mapping[str, Thread]]
NO_TEXT = "The real comments are not here. The button downloads the project's Reddit dataset."
NOT_AT_HAND = paragraphs_html(["The real thread has not been downloaded."], "Real")


def needs_text(
    real: Callable[[], Mapping[str, Thread]],
    fetch: Callable[[], object],
    build: Callable[[Mapping[str, Thread]], widgets.Widget],
    meanwhile: bool = False,
) -> widgets.Widget:
    """`build(real())`, or an offer to `fetch` the real threads where they are absent.

    With `meanwhile`, what can be built without them stands under the offer.
    """
    if found := real():
        return build(found)
    status = widgets.HTML()

    def show() -> None:
        if status in offer.children and (found := real()):
            offer.children = [build(found)]

    def get() -> str:
        fetch()
        show()
        return "The dataset does not hold this run's threads."

    rows = [say(NO_TEXT), button("Fetch it now", get, status), status]
    offer = Panel("fetch", *rows, *([build({})] if meanwhile else []), refresh=show)
    return offer


def simulator_menu(simulated: Simulated) -> tuple[widgets.Dropdown, widgets.HTML]:
    """A menu of the simulators that have text to read, and a note on any that has none."""
    readable: dict[str, bool] = {}
    for name, thread in (pair for own in simulated.values() for pair in own.items()):
        readable[name] = readable.get(name) or any(each.readable for each in thread.comments)
    notes = (
        f"{name} is not in the menu: its comments repeat real ones, so this run withheld them all. "
        "To read them, run the study with withhold_real_text set to false."
        for name in readable
        if not readable[name]
    )
    return menu("Simulator", filter(readable.get, readable)), say(*notes)


def thread_reader(
    simulated: Simulated, real: Mapping[str, Thread], revealed: set[str] | None = None
) -> widgets.VBox:
    """One post's real thread beside a simulator's.

    Args:
        simulated: Threads by post and then by simulator.
        real: The real threads that are available, by post.
        revealed: Gets each post that is shown, so that the game can leave it out.
    """
    posts = {post: next(iter(own.values())) for post, own in simulated.items()} | dict(real)
    post = numbered_menu("Post", {name: thread.title or name for name, thread in posts.items()})
    (simulator, note), opening = simulator_menu(simulated), widgets.HTML()
    left, right = (widgets.HTML(layout=COLUMN).add_class(side) for side in ("real", "simulated"))

    def draw() -> None:
        theirs, ours = real.get(post.value), simulated.get(post.value, {}).get(simulator.value)
        opening.value = post_html(posts[post.value])
        left.value = comments_html(theirs, "Real") if theirs else NOT_AT_HAND
        absent = paragraphs_html(["It has no thread for this post."], simulator.value or "")
        right.value = comments_html(ours, simulator.value) if ours else absent
        if revealed is not None:
            revealed.add(post.value)

    follow(draw, post, simulator)
    return Panel("threads", [post, simulator], note, opening, [left, right])
