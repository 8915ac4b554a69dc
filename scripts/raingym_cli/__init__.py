"""The `raingym` command. Each subcommand is one module with a function `command`, which parses, calls and prints."""

import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from raingym_cli import shell

# Their modules import little at the top, so that `--help` is quick.
COMMANDS = (
    "list",
    "play",
    "watch",
    "eval",
    "train",
    "benchmark",
    "report",
    "verify",
    "replay",
    "web",
    "dataset",
    "speed",
)
USER_ERRORS = (ValueError, TypeError, OSError, ImportError)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. A failure is one line and a non-zero status; RAINGYM_DEBUG=1 shows the traceback."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name outside its encoding, as in a pipe on Windows, is no failure
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"raingym: {message}", file=sys.stderr)
            needed = words[:1] if words[0] in COMMANDS else COMMANDS
            status = application(needed)(words, prog_name="raingym", standalone_mode=False)
    except Exception as problem:
        if os.environ.get("RAINGYM_DEBUG"):
            raise
        print(f"raingym: {' '.join(_explain(problem).split())}", file=sys.stderr)
        status = getattr(problem, "exit_code", 0) or 1  # 2 for a usage error
    sys.exit(status or 0)


def application(names: Sequence[str] = COMMANDS) -> typer.Typer:
    """The parser, with these subcommands."""
    app = typer.Typer(
        help="Three arcade games for reinforcement learning, and for people.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in names:
        app.command(name)(shell.in_shell(importlib.import_module(f"raingym_cli.{name}_command").command))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        import raingym

        print(f"raingym {raingym.__version__}")
        raise typer.Exit


def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version."),
    modules: Annotated[
        list[str] | None,
        typer.Option("--import", metavar="MODULE", help="Import this first, for the ids that it registers."),
    ] = None,
) -> None:
    for module in modules or ():
        from raingym import user_modules

        user_modules.import_module(module)


def _explain(problem: Exception) -> str:
    from raingym import user_modules

    if where := user_modules.raised_in(problem):
        return f"{type(problem).__name__}: {problem} (at {where})"
    if hasattr(problem, "format_message"):  # a usage error, whose class depends on the version of Typer
        context = getattr(problem, "ctx", None)
        return f"{problem.format_message()} (see `{context.command_path if context else 'raingym'} --help`)"
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}"
    if isinstance(problem, MemoryError):
        return f"Out of memory. {problem}"
    if isinstance(problem, USER_ERRORS) and str(problem):
        return str(problem)
    return f"{type(problem).__name__}: {problem} (RAINGYM_DEBUG=1 shows where)"
