"""What the panels are made of."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets as widgets

from simkit.errors import SimkitError
from simkit.io.case_records import Case
from simkit.report.display import paragraphs_html

WIDE = {"width": "96%"}


def case_menu(cases: Mapping[str, Case]) -> widgets.Dropdown:
    options = [
        (f"{i}. {case.subject[:90]}", name) for i, (name, case) in enumerate(cases.items(), 1)
    ]
    return widgets.Dropdown(options=options, description="Case", layout={"width": "40em"})


def menu(name: str, options: Iterable[Any]) -> widgets.Dropdown:
    return widgets.Dropdown(options=list(dict.fromkeys(options)), description=name)


def follow(draw: Callable[[], object], *controls: widgets.Widget) -> None:
    """Draws now, and whenever a control changes."""
    for control in controls:
        control.observe(lambda _: draw(), "value")
    draw()


def button(name: str, act: Callable[[], str], status: widgets.HTML) -> widgets.Button:
    """Shows in `status` what `act` says, or what stopped it."""
    pressed = widgets.Button(description=name, layout={"width": "auto"})

    def on_click(_: object) -> None:
        pressed.disabled = True
        try:
            said = act()
        except (SimkitError, OSError) as error:
            said = f"⚠ {error}"
        except KeyboardInterrupt:
            said = "Stopped. Finished model calls are cached, so pressing again resumes."
        finally:
            pressed.disabled = False
        status.value = paragraphs_html([said])

    pressed.on_click(on_click)
    return pressed


def panel(name: str, *rows: widgets.Widget | list[widgets.Widget]) -> widgets.VBox:
    """A list of widgets stands side by side."""
    wrapped = {"flex_flow": "row wrap"}
    box = widgets.VBox(
        [widgets.HBox(r, layout=wrapped) if isinstance(r, list) else r for r in rows]
    )
    return box.add_class(f"simkit-{name}")
