"""From reviews to the comments on a pull request."""

from msgspec import Struct

from bot.checks.review import Review
from bot.formats.run import UNNAMED
from bot.github.comments import CommentThread
from bot.render.outcome.comment import render_comment
from bot.render.outcome.present import present
from bot.render.outcome.view import View
from bot.render.shared.context import RenderContext
from bot.scoring.compare.outcome import Compared, Pending
from bot.templating.sandbox import UserTemplate


class Rendered(Struct):
    """A review with its view, and with the comment that shows it."""

    review: Review
    view: View
    text: str


def render_review(review: Review, template: UserTemplate | None = None) -> Rendered:
    view = present(review.outcome, review.decision, review.context)
    return Rendered(review, view, render_comment(view, template))


def _replace_older_verdicts(thread: CommentThread, head_sha: str, text: str) -> list[str]:
    """Put this text in place of each verdict that is about an older commit, and return those comments' URLs."""
    urls = []
    for marked in thread.ours():
        if marked.head not in ("-", head_sha) and (
            url := thread.upsert_comment(marked.key, head_sha, text, create=False)
        ):
            urls.append(url)
    return urls


def _is_news(review: Review) -> bool:
    """The verdict does not see confidences or `[automate]`, so a change in what they cause is news of its own."""
    outcome = review.outcome
    if not isinstance(outcome, Compared) or outcome.verdict != "unchanged" or not review.decision.passes:
        return True
    return bool(outcome.comparison.lost_readiness) or any(
        one.baseline != one.candidate or one.promise.baseline != one.promise.candidate
        for one in outcome.comparison.unattended
    )


def post(thread: CommentThread, head_sha: str, rendered: list[Rendered], *, only_news: bool = False) -> str | None:
    """Keep each agent's comment up to date, and return the last one's URL.

    With `only_news`, an unchanged verdict that passes updates a comment but starts none. A failure that names no agent
    may be any agent's, so it replaces every older verdict.
    """
    urls: list[str | None] = []
    for one in rendered:
        if one.review.slug != UNNAMED:
            may_create = _is_news(one.review) or not only_news
            urls.append(thread.upsert_comment(one.review.slug, head_sha, one.text, create=may_create))
    for one in rendered:
        if one.review.slug == UNNAMED:
            urls += _replace_older_verdicts(thread, head_sha, one.text)
            if not urls:
                urls.append(thread.upsert_comment(UNNAMED, head_sha, one.text))
    return urls[-1] if urls else None


def retract_the_rest(thread: CommentThread, head_sha: str) -> None:
    """Once all of a commit's results are posted, take away the old verdict of each agent that has none."""
    view = present(Pending(), None, RenderContext(head_sha=head_sha))
    _replace_older_verdicts(thread, head_sha, render_comment(view))
