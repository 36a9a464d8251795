"""`paretobot explain`"""

from pathlib import Path

import click

from bot.cli.shared.common import reveal_option, say
from bot.cli.shared.tries import RESULT, benchmark_option


@click.command(short_help="Show one PR's task, truth, evidence and answers.")
@click.argument("pr")
@click.argument("answers", nargs=-1, type=RESULT, metavar="[RESULT or PROPOSALS]...")
@benchmark_option(expose_value=True)
@reveal_option
def explain(pr: str, answers: tuple[Path, ...], benchmark: Path, reveal: bool) -> None:
    """Show one PR's task, its truth with the evidence, and the answers.

    PR is 123, '#123', OWNER/REPO#123 or the PR's address. Answers are read from the files given, from the last try,
    and from result.json and proposals.jsonl in the current folder if they are of this benchmark.
    """
    from bot.render.explanation import explain_pr
    from bot.render.outcome.terminal import render_explanation
    from bot.tries.lookup import look_up

    say(render_explanation(explain_pr(look_up(benchmark, pr, answers), reveal=reveal)))
