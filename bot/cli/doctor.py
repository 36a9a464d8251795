"""`paretobot doctor`"""

import click

from bot.cli.shared.common import parse_repo, say
from bot.render.shared.text import counted, one_line

_LONGEST_LINE = 2000


def _parse_optional_repo(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    return None if value is None else parse_repo(ctx, param, value)


@click.command()
@click.argument("repo", metavar="[OWNER/REPO]", required=False, callback=_parse_optional_repo)
@click.option("--agent", help="As for `paretobot run`.  [default: the workflow's]")
@click.option("--prompt", metavar="PATH", help="For openai: agents, a Jinja template.  [default: the workflow's]")
@click.pass_context
def doctor(ctx: click.Context, repo: str | None, agent: str | None, prompt: str | None) -> None:
    """Check the set-up, and say what to fix.

    It changes nothing, here or on GitHub, and asks the agent one task. OWNER/REPO defaults to the checkout's origin.
    """
    from bot.doctor.main import examine

    levels = []
    exit_code = 0
    for finding in examine(repo, agent, prompt):
        say(f"{finding.level:<8} {finding.subject:<12} {one_line(finding.text, _LONGEST_LINE)}")
        levels.append(finding.level)
        exit_code = max(exit_code, finding.exit_code)
    say(f"\n{counted(levels.count('problem'), 'problem')}, {counted(levels.count('warning'), 'warning')}.")
    ctx.exit(exit_code)
