"""Simulators: from a post to its comments.

A simulator is a function `(post: Post, context: Context, *, option=...) -> list[Comment]`. It
writes `post.comment_count` comments, earliest first; a bare string is a reply to the post.
`context.examples` are training `Thread`s.
"""

from simkit.core.predictors import by_name
from simkit.studies.threads.predictors.personas import agents, flat, mirofish, oasis, prompted
from simkit.studies.threads.predictors.planned import planned, shuffled

BUILT_IN = by_name(flat, agents, prompted, planned, shuffled, oasis, mirofish)
