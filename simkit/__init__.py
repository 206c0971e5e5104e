"""simkit checks whether a simulation of people predicts real people better than a baseline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simkit.core import Context, predictor
    from simkit.io import Case, Reaction, Stimulus, load_cases
    from simkit.llm import open_model

__version__ = "0.1.0"
__all__ = ["Case", "Context", "Reaction", "Stimulus", "load_cases", "open_model", "predictor"]

_HOMES = {"Context": "core", "predictor": "core", "open_model": "llm"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'simkit' has no attribute '{name}'")
    return getattr(import_module(f"simkit.{_HOMES.get(name, 'io')}"), name)
