"""The one handler of stop signals, which the command and the trainer share."""

import signal

import pytest

from raingym import interrupts


@pytest.fixture
def ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
def test_signals_that_come_together_are_one_request_and_only_a_later_ctrl_c_interrupts(monkeypatch):
    stops = []
    with interrupts.on_stop(lambda: stops.append(1)):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGINT):
            signal.raise_signal(number)
        assert stops == [1]
        monkeypatch.setattr(interrupts, "REPEAT_SECONDS", -1)
        signal.raise_signal(signal.SIGTERM)
        assert stops == [1, 1]
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.usefixtures("ctrl_c")
def test_a_signal_that_is_ignored_stays_ignored():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with interrupts.on_stop(pytest.fail):
        assert signal.getsignal(signal.SIGINT) == signal.SIG_IGN
