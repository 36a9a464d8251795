"""`paretobot trend`"""

import os
from pathlib import Path

import click
import msgspec

from bot.cli.shared.common import PATH, format_option, parse_repo, say, say_json, warn
from bot.formats.base import DEFAULT_AGENT_ID
from bot.storage.disk import write_files
from bot.storage.overwrite import check_output


@click.command(short_help="Show the default branch's results over time.")
@click.argument("repo", metavar="OWNER/REPO", callback=parse_repo)
@click.option("--agent-id", default=DEFAULT_AGENT_ID, help="The agent's name, as in the Action.")
@click.option("--limit", type=click.IntRange(1, 100), default=30, help="The newest N results; 2 requests each.")
@click.option("--badge", "badge_path", type=PATH, help="Also write a shields.io endpoint file here.")
@format_option("text", "json", "html")
def trend(repo: str, agent_id: str, limit: int, badge_path: Path | None, format_: str) -> None:
    """Show the default branch's results over time, and test for drift."""
    from bot.checks.trend import read_trend
    from bot.github.login import connect, server_url
    from bot.github.repository import Repository
    from bot.render.standings.trend import badge, render_trend_page, render_trend_text

    if badge_path:
        check_output(badge_path, "badge")
    client = connect(os.environ, on_wait=warn)
    repository = Repository(client, repo, server_url(client.api_url))
    found = read_trend(repository, agent_id, limit, warn)
    if badge_path:
        write_files({badge_path: [msgspec.json.encode(badge(found)), b"\n"]})
    if format_ == "json":
        say_json(found)
    elif format_ == "html":
        say(render_trend_page(found, agent_id, repository.server_url))
    else:
        say(render_trend_text(found, agent_id))
