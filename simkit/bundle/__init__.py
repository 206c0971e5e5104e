"""A run as a bundle for a paper, and replaying one."""

from simkit.bundle.replaying import replay
from simkit.bundle.writing import export
