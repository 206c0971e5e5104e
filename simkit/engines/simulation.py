"""One finished simulation, in the same shape from either engine."""

from dataclasses import dataclass

from simkit.errors import TrialFailed
from simkit.io.threads.oasis import CommentRow, Forum, PostRow


@dataclass(frozen=True)
class Simulation:
    """`openers` are the ids of the posts that the crowd was given, and did not write."""

    forum: Forum
    openers: frozenset[int]
    agents: int

    @property
    def speech(self) -> list[PostRow | CommentRow]:
        """All that the agents wrote, oldest first."""
        posts = [post for post in self.forum.posts if post.post_id not in self.openers]
        rows: list[PostRow | CommentRow] = [*posts, *self.forum.comments]
        return sorted((row for row in rows if row.own_words), key=lambda row: row.created_at or "")

    @property
    def votes(self) -> tuple[float, float]:
        """Upvotes and downvotes of the opening post, or their means if there are several."""
        posts = [post for post in self.forum.posts if post.post_id in self.openers]
        count = len(posts) or 1
        return sum(p.num_likes for p in posts) / count, sum(p.num_dislikes for p in posts) / count

    def require_speech(self, engine: str, why: str) -> None:
        """Silence is a failure, and never a neutral reaction."""
        if not self.speech:
            raise TrialFailed(f"Nobody in the {engine} simulation spoke. {why}")
