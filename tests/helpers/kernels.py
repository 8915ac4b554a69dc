"""Building a kernel as a new process would."""

from unittest import mock

from raingym.engine.jit import build


def afresh(function, *arguments):
    """The kernel, and whether its code was "compiled" or "loaded"."""
    with mock.patch.object(build, "_kernels", {}), mock.patch.object(build, "compiled", wraps=build.compiled) as spy:
        return build.kernel(function, *arguments), "compiled" if spy.called else "loaded"
