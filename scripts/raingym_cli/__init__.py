"""The `raingym` command. Each subcommand is one module with a function `command`, which parses, calls and prints."""

import importlib.util
import os
import sys
from collections.abc import Sequence

import typer

# Their modules import little at the top, so that `--help` is quick.
COMMANDS = ("list", "play", "watch", "eval", "train", "benchmark", "replay", "dataset", "speed")
USER_ERRORS = (ValueError, TypeError, OSError, ImportError, MemoryError)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. A failure is one line and a non-zero status; RAINGYM_DEBUG=1 shows the traceback."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    app = typer.Typer(
        help="Three arcade games for reinforcement learning, and for people.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in COMMANDS:
        if importlib.util.find_spec(f"raingym_cli.{name}_command"):
            app.command(name)(importlib.import_module(f"raingym_cli.{name}_command").command)
    try:
        app(None if arguments is None else list(arguments), prog_name="raingym")
    except USER_ERRORS as problem:
        if os.environ.get("RAINGYM_DEBUG"):
            raise
        sys.exit(f"raingym: {_one_line(problem)}")


def _print_version(asked: bool) -> None:
    if asked:
        import raingym

        print(f"raingym {raingym.__version__}")
        raise typer.Exit


def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version."),
) -> None:
    pass


def _one_line(problem: Exception) -> str:
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}"
    return " ".join(str(problem).split()) or type(problem).__name__
