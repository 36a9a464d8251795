"""Where the two results came from, in words and links."""

import shlex

from bot.render.shared.context import CheckContext, RenderContext, RunOnCommit
from bot.render.shared.text import TrustedText, counted


def _run_url(context: RenderContext, check: CheckContext, run_id: int) -> str:
    return f"{context.server_url}/{check.repo}/actions/runs/{run_id}"


def _link(context: RenderContext, check: CheckContext, run: RunOnCommit) -> str:
    return f"[run {run.run_id}]({_run_url(context, check, run.run_id)}) on {run.sha[:7]}"


def describe_baseline(context: RenderContext) -> TrustedText:
    """Name the baseline's run, its commit and its distance from the base. Empty where that is not known."""
    check = context.check
    if context.is_baseline_from_file:
        return TrustedText("the file in the baseline input" if check else "the file that was given")
    if check is None or check.baseline_run is None:
        return TrustedText()
    distance = check.baseline_run.distance
    place = f"an ancestor, {counted(distance, 'commit')} behind the base" if distance else "the base itself"
    return TrustedText(f"{_link(context, check, check.baseline_run.run)}, {place}")


def describe_passed_over(context: RenderContext) -> list[TrustedText]:
    check = context.check
    if check is None:
        return []
    return [TrustedText(f"{_link(context, check, one.run)}: {one.why}") for one in check.passed_over]


def report_url(context: RenderContext) -> TrustedText:
    """Link to the run's artifacts. A fork wrote its own, so the report in them is not ours to vouch for."""
    check = context.check
    if check is None or context.is_self_reported:
        return TrustedText()
    return TrustedText(f"{_run_url(context, check, check.run_id)}#artifacts")


def commands_to_reproduce(context: RenderContext) -> list[str]:
    """Return the commands that give this verdict on the reader's own machine."""
    check = context.check
    if check is None:
        return [shlex.join(context.command)] if context.command else []
    if check.baseline_run is None or context.is_self_reported:
        return []
    host = context.server_url.partition("://")[2]
    repo = check.repo if host == "github.com" else f"{host}/{check.repo}"
    baseline = check.baseline_run
    return [
        f"gh run download {baseline.run.run_id} -R {repo} -n {baseline.artifact_name} -D baseline",
        f"gh run download {check.run_id} -R {repo} -n {check.artifact_name} -D candidate",
        "paretobot compare baseline/result.json candidate/result.json",
    ]
