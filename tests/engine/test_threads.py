import time

import pytest

from raingym.engine import threads


def test_an_interrupt_leaves_no_slot_unplayed_though_the_other_thread_is_late(monkeypatch):
    monkeypatch.setattr(threads, "WORTH_A_THREAD", 1e-12)
    pair, played = threads.Threads(2), []

    def kernel(interrupted, first, stop):
        played.extend(range(first, stop))
        if interrupted and first == 0:
            raise KeyboardInterrupt
        return 0

    pair.share(kernel, 32, (False,), "job")  # the first call is timed, and not shared
    played.clear()
    pair._running_pool().submit(time.sleep, 0.2)
    with pytest.raises(KeyboardInterrupt):
        pair.share(kernel, 32, (True,), "job")
    assert sorted(played) == list(range(32))
    pair.close()
