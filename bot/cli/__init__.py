"""The command line. Each command is a module of its own, imported only when it is called."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from bot import __version__
from bot.cli.shared.common import warn
from bot.errors import ParetobotError

# Reading a large file makes many objects and almost no cycles. So collect garbage rarely, and not at all on exit.
gc.set_threshold(100_000)
atexit.register(gc.freeze)

_INTERNAL_ERROR = 70  # This is EX_SOFTWARE in sysexits.h.

_COMMANDS = (
    "demo",
    "snapshot",
    "eval",
    "init",
    "doctor",
    "run",
    "validate",
    "score",
    "compare",
    "explain",
    "readiness",
    "triage",
    "leaderboard",
    "trend",
    "action",
    "fetch",
    "serve",
)


class _LazyGroup(click.Group):
    """Finds the command NAME in the module `bot.cli.NAME`, and turns its failures into messages and exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"bot.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ParetobotError as error:
            warn(f"error: {error}")
            ctx.exit(error.exit_code)
        except MemoryError:
            warn("error: out of memory. Use a smaller input, or a machine with more memory.")
            ctx.exit(2)
        except (KeyboardInterrupt, click.Abort):  # click would exit with 1, which means that the gate failed.
            warn("Interrupted.")
            ctx.exit(130)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except OSError as error:
            warn(f"error: the system refused an operation: {error}. Correct that, or raise its limit, and run again.")
            ctx.exit(2)
        except Exception:
            import traceback

            warn(f"{traceback.format_exc()}error: this is a bug in paretobot. Please report it with the lines above.")
            ctx.exit(_INTERNAL_ERROR)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="paretobot")
def main() -> None:
    """Did that change make your PR-triage agent better? Start with `paretobot demo`.

    Exit codes: 0 passed, 1 the gate failed, 2 bad input or usage, 3 GitHub or the agent failed, 70 a bug in paretobot.
    """
