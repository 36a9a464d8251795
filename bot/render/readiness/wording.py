"""The figures and sentences that every kind of readiness shares."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Final

from bot.formats.readiness import Deployment, LabelReadiness, Readiness
from bot.render.shared.text import counted, listed, one_line

IMPROVE: Final = "Improve the agent, or ask for a lower --precision."
PRS_LEFT_OUT: Final = [
    "The benchmark leaves out PRs whose code could not be recovered. Those tend to end differently from the "
    "rest, and an automated agent would meet them too.",
    "Run `paretobot snapshot --no-diffs` to keep every PR, and then run and score the agent again.",
]
RAISE_HOLDOUT: Final = (
    "Raise --holdout in `paretobot snapshot`. PRs that are visible now prove nothing if the agent learnt them."
)
_START_A_CONTROL_GROUP: Final = (
    "To start a control group, leave the PRs whose number ends in 0 to people, and set the act's `since` to "
    "that day. `paretobot triage` spares them, and so does a job of your own with "
    "`if: ${{ vars.PARETOBOT_REPLAY == '1' || !endsWith(github.event.number, '0') }}`."
)
_MOST_DECIMALS_SHOWN_WHOLE: Final = 5


def _as_percent(value: float) -> Decimal:
    return (Decimal(repr(value)) * 100).normalize()


def show_goal(goal: float) -> str:
    return f"{_as_percent(goal):f}%"


def rounded_down(value: float, goal: float) -> str:
    """Show a precision without overstating it, with at least as many decimals as the goal has."""
    decimals = max(1, len(f"{_as_percent(goal):f}".partition(".")[2]))
    rounded = _as_percent(value).quantize(Decimal(10) ** -decimals, ROUND_FLOOR)
    return f"{rounded.normalize():f}%"


def show_confidence(confidence: float) -> str:
    """Shorten a long confidence upwards, as a lower threshold would admit unproven answers."""
    exact = Decimal(repr(confidence))
    if exact == round(exact, _MOST_DECIMALS_SHOWN_WHOLE):
        return f"{exact.normalize():f}"
    return f"about {exact.quantize(Decimal('0.001'), ROUND_CEILING).normalize():f}"


def which_answers(threshold: float) -> str:
    return f"at a confidence of {show_confidence(threshold)} or more" if threshold else "whenever the agent proposes it"


def describe_benchmark(found: Readiness | LabelReadiness) -> str:
    benchmark = found.benchmark
    repos = listed([one_line(repo) for repo in benchmark.repos if repo])
    days = f", from {benchmark.first_day} to {benchmark.last_day}" if benchmark.first_day else ""
    unresolved = f", including {found.unresolved:,} unresolved" if found.unresolved else ""
    return (
        f"Benchmark {benchmark.snapshot_ref[:12]} has {counted(found.prs, 'PR')}"
        f"{f' of {repos}' if repos else ''}{days}{unresolved}."
    )


def describe_deployment(deployment: Deployment | None, acts: str, *, is_ready: bool) -> list[str]:
    """Say which PRs are evidence where these acts, such as "Closes", have been automatic.

    Only a yes is told here to start a control group, because a no has its own next step.
    """
    if deployment is None:
        return []
    used = (
        f"{acts} have been automatic since {deployment.start}, on {counted(deployment.automatic, 'PR')} here, and an "
        f"agent cannot grade itself. So the evidence is the {counted(deployment.before, 'PR')} from before that day"
    )
    if deployment.has_control_group:
        return [f"{used} and the {deployment.control:,} of the control group."]
    return [f"{used}, as no control group was spared.", *([_START_A_CONTROL_GROUP] if is_ready else [])]


def how_to_get_evidence(deployment: Deployment) -> str:
    """Give the next step where an act runs unattended, and too few PRs were left to people."""
    if deployment.has_control_group:
        return "New evidence comes only from the control group. Ask again when it has grown."
    return _START_A_CONTROL_GROUP
