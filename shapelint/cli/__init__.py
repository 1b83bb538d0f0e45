"""The `shapelint` command. Each subcommand's module is imported only when it is used."""

import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from shapelint import __version__
from shapelint.garbage import collected_rarely

COMMANDS = {
    "check": "Check source, then dry-trace every entry (the default).",
    "run": "Run a program with the tracer attached.",
    "trace": "Trace one model, function or script, and print its layers and what it trains.",
    "checkpoint": "List a checkpoint's shapes, or compare two.",
    "init": "Add the entries that a check finds to pyproject.toml.",
    "explain": "Print a rule's page, or list the rules.",
    "server": "Start the language server.",
}
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        with collected_rarely():
            module = importlib.import_module(f"{__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*COMMANDS, "--version", *ctx.help_option_names):
            args = ["check", *args]
        return super().parse_args(ctx, args)


@click.group(
    cls=_Commands,
    subcommand_metavar="[COMMAND] [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="shapelint %(version)s")
def shapelint() -> None:
    """Find shape, scope and checkpoint faults in JAX model code, and name their cause.

    `shapelint PATH` is short for `shapelint check PATH`. It runs the scripts under PATH, dry and
    under a guard; with --no-trace it runs nothing.
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    try:
        status = shapelint.main(arguments, "shapelint", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = 2
    except click.Abort:
        status = _INTERRUPTED
    except Exception as error:
        from shapelint.cli.failure import report_failure

        report_failure(error, verbose="--verbose" in (arguments or sys.argv))
        status = 2
    sys.exit(status or 0)
