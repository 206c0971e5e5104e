"""Threads as HTML. Their Markdown is rendered, and any HTML in it stays text."""

from html import escape

from markdown_it import MarkdownIt

from simkit.io.threads import Comment, Thread
from simkit.io.threads.records import WITHHELD
from simkit.report.display import paragraphs_html, plain_html

FOLDED_CHARACTERS = 600
DEEPEST_INDENT = 8
# This preset escapes HTML and refuses links to scripts. An image would call on another host.
_MARKDOWN = MarkdownIt("js-default").disable("image")


def markdown_html(text: str) -> str:
    """The whole text, of which a long one is folded until it is opened."""
    body = _MARKDOWN.render(text).replace("<a href", '<a target="_blank" rel="noreferrer" href')
    body = f'<div class="markdown">{body}</div>'
    if len(text) <= FOLDED_CHARACTERS:
        return body
    return f'<div class="long">{body}<details><summary>Whole text</summary></details></div>'


def post_html(thread: Thread) -> str:
    return paragraphs_html([], thread.title) + plain_html(markdown_html(thread.text))


def comments_html(thread: Thread, heading: str, authors: bool = True) -> str:
    """The comments as a page shows them, each indented under its parent."""
    rows = (
        f'<div class="comment" style="margin-left:{min(thread.depths[at] - 1, DEEPEST_INDENT)}em">'
        f"{_comment(thread.comments[at], authors)}</div>"
        for at in thread.walk
    )
    return paragraphs_html([], heading) + plain_html("".join(rows))


def _comment(comment: Comment, authors: bool) -> str:
    author = f'<div class="author">{escape(comment.author or "no name")}</div>' * authors
    if comment.text == WITHHELD:
        return f'{author}<p class="absent"><em>Withheld, because it repeats real words.</em></p>'
    return author + markdown_html(comment.text)
