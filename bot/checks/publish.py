"""From stored results to comments. The Action's relay and the bot both go through here."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from bot.checks.baseline import Baseline
from bot.checks.review import Review, Target, review
from bot.checks.stored import submissions
from bot.errors import InputError
from bot.formats.comparison import FailOn
from bot.formats.run import UNNAMED
from bot.github.comments import CommentThread
from bot.github.repository import Repository
from bot.github.types import Run
from bot.render.markdown import UserTemplate, render_comment
from bot.render.present import present_unscored
from bot.render.text import TrustedText
from bot.render.view import RenderContext, View


class Policy(Struct, kw_only=True):
    """`template` is a path on the default branch: where a PR's code must not run, its template is not used either."""

    fail_on: FailOn
    template: str | None = None
    only_slug: str | None = None
    baseline: Baseline | None = None
    notes: list[TrustedText] = []


class Rendered(Struct):
    review: Review
    text: str


def _failure(message: str, head_sha: str) -> Rendered:
    view = present_unscored(None, "error", message, RenderContext(head_sha=head_sha))
    return Rendered(Review(UNNAMED, view, ["error"]), render_comment(view))


def _template(repo: Repository, path: str | None) -> UserTemplate | None:
    if not path:
        return None
    source = repo.default_branch_file(path)
    if source is None:
        raise InputError(f"{path}: no such template on the default branch. Commit it there, or remove the setting.")
    return UserTemplate(path, source)


def review_stored(
    repo: Repository, runs: list[Run], target: Target, read_policy: Callable[[], Policy]
) -> list[Rendered]:
    """Review each agent's result in these runs. Whatever prevents that is itself a failing review."""
    try:
        found = submissions(repo, runs, target.base_branch)
        if not found:
            return []
        policy = read_policy()
        template, rendered = _template(repo, policy.template), []
        for one in (one for one in found if policy.only_slug in (None, one.slug)):
            tested = replace(target, base_sha=one.record.base_sha or target.base_sha)
            outcome = review(repo, one, tested, policy.fail_on, policy.baseline)
            outcome.view.notes[:0] = policy.notes
            rendered.append(Rendered(outcome, render_comment(outcome.view, template)))
    except InputError as error:
        return [_failure(str(error), target.head_sha)]
    for run in runs:
        own = [one.record for one in found if one.run_id == run.id]
        is_explained = any(record.failed_run or record.status != "scored" for record in own)
        if own and run.conclusion not in (None, "success") and not is_explained:
            rendered.append(_failure(f"Run {run.id} did not succeed, so a result may be missing.", target.head_sha))
    return rendered


def retract(thread: CommentThread, head_sha: str, view: View) -> list[str]:
    """Replace each verdict about an older commit with `view`. Returns the URLs of those comments."""
    stale = [marked.key for marked in thread.ours() if marked.head not in ("-", head_sha)]
    return list(
        filter(None, (thread.upsert_comment(key, head_sha, render_comment(view), create=False) for key in stale))
    )


def post(thread: CommentThread, head_sha: str, rendered: list[Rendered], *, only_news: bool = False) -> str | None:
    """Keep each agent's comment, and return the last one's URL. A failure that names no agent may be any agent's."""
    named = [one for one in rendered if one.review.slug != UNNAMED]
    urls = [
        thread.upsert_comment(
            one.review.slug, head_sha, one.text, create=not only_news or one.review.view.verdict != "unchanged"
        )
        for one in named
    ]
    for one in (one for one in rendered if one.review.slug == UNNAMED):
        urls += retract(thread, head_sha, one.review.view)
        if not urls:
            urls.append(thread.upsert_comment(UNNAMED, head_sha, one.text))
    return urls[-1] if urls else None


def retract_the_rest(thread: CommentThread, head_sha: str) -> None:
    """After all of a commit's results are posted: an agent that has none must not keep its old verdict."""
    retract(thread, head_sha, present_unscored(None, "pending", "", RenderContext(head_sha=head_sha)))
