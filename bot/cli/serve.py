"""`paretobot serve`"""

import os

import click

from bot.errors import InputError


@click.command(short_help="Run the GitHub App.")
@click.option("--host", default="127.0.0.1", help="Use 0.0.0.0 in a container.")
@click.option("--port", type=click.IntRange(0, 65535), default=3000, help="The port to listen on.")
def serve(host: str, port: int) -> None:
    """Run the GitHub App: POST /webhook, GET /healthz and GET /metrics."""
    from bot.webhook.settings import read_settings

    settings = read_settings(os.environ)
    try:
        from bot.webhook.main import run_server
    except ModuleNotFoundError as error:
        raise InputError(
            f"{error.name} is missing. Install paretobot again with its server extra, as paretobot[server]."
        ) from None
    run_server(settings, host, port)
