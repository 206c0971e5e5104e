"""Discussion threads: one record, and a reader for each format."""

from simkit.io.threads.formats import FORMATS, Format, iter_threads, load_threads
from simkit.io.threads.mirobench import write_discussion
from simkit.io.threads.native import write_threads
from simkit.io.threads.records import Comment, Post, Thread, Traits, census
from simkit.io.threads.source import Source
