"""Ways to interrupt a function, each at a moment that a seed chooses: a line of our own code, and a visit to it."""

import collections
import contextlib
import os
import signal
import sys
import traceback
import warnings
from pathlib import Path

import raingym
import raingym_agents
import raingym_cli
from raingym_cli.shell import signals_as_ctrl_c

OUR_CODE = tuple(str(Path(package.__file__).parent) for package in (raingym, raingym_agents, raingym_cli))
FINISHED, INTERRUPTED, REFUSED, KILLED = "finished", "interrupted", "refused", "killed"
ENDINGS = (FINISHED, INTERRUPTED, REFUSED, "failed")


@contextlib.contextmanager
def at_each_line(visit):
    def trace(frame, event, _):
        if event == "line":
            visit((frame.f_code.co_filename, frame.f_lineno))
        return trace if frame.f_code.co_filename.startswith(OUR_CODE) else None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)


def lines_run_by(function):
    """How often each line is visited."""
    visits = collections.Counter()
    with at_each_line(lambda line: visits.update([line])):
        function()
    return visits


@contextlib.contextmanager
def at(line, visit, action):
    visits = collections.Counter()

    def count(reached):
        visits[reached] += 1
        if reached == line and visits[line] == visit:
            action()

    with at_each_line(count):
        yield


@contextlib.contextmanager
def with_room_for(size):
    """A write past this size fails, as on a full disk."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    yield


def ending_of(function, trouble=None):
    """Call the function in a fork where there is one, with the signal handlers of a command, and say how it ended."""
    if not hasattr(os, "fork"):
        return _ending_here(function, trouble)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of forking beside threads
        child = os.fork()
    if not child:
        try:
            os._exit(ENDINGS.index(_ending_here(function, trouble)))
        finally:
            os._exit(len(ENDINGS) - 1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return ENDINGS[status] if status >= 0 else KILLED if status == -signal.SIGKILL else signal.Signals(-status).name


def _ending_here(function, trouble):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        with signals_as_ctrl_c(), trouble or contextlib.nullcontext():
            function()
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError:
        return REFUSED
    except Exception:
        traceback.print_exc()
        return ENDINGS[-1]
    finally:
        signal.signal(signal.SIGINT, before)
    return FINISHED
