"""The modules that exist twice, each against a plain model. .ci/run runs these on both builds."""

import gc
import socket
import weakref
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerd.live.transport.system_calls import receive_many, send_many
from routerd.support.event_queue import EventQueue, Target
from tests.support.shell import eventually


class Noting(Target):
    def __init__(self, clock):
        self.clock, self.seen = clock, []

    def on_event(self, argument):
        self.seen.append((self.clock.now, argument))

    def note(self, argument):
        self.on_event(argument)


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(st.sampled_from(["at", "post", "post_arrival", "run"]), st.integers(0, 20)), max_size=150
    )
)
def test_events_run_by_time_and_then_in_the_order_of_adding(steps):
    target, added = Noting(clock := EventQueue()), []
    for number, (kind, wait) in enumerate(steps):
        if kind == "run":
            clock.run_until(clock.now + wait // 4)
            continue
        added.append((clock.now + wait, number))
        getattr(clock, kind)(added[-1][0], target.note if kind == "at" else target, number)
    waiting = sorted(added)[len(target.seen) :]
    assert clock.pending == len(waiting)
    assert clock.posted() == [(target, number) for _, number in waiting if steps[number][0] != "at"]
    clock.run_until(10**6)
    assert target.seen == sorted(added)


def test_any_number_of_arrivals_may_wait():
    target, times = Noting(clock := EventQueue()), range(5000)
    for time in times:
        clock.post_arrival(time, target, None)
        clock.run_until(time // 3)
    clock.run_until(times[-1])
    assert target.seen == [(time, None) for time in times]


def test_an_event_may_raise_clear_the_queue_or_lie_beyond_64_bits():
    target = Noting(clock := EventQueue())
    clock.at(10**30, target.note, "never")
    clock.at(1, lambda _: 1 / 0, None)
    clock.at(2, target.note, "next")
    with pytest.raises(ZeroDivisionError):
        clock.run_until(5)
    clock.run_until(10**18)
    assert (target.seen, clock.pending) == ([(2, "next")], 1)
    clock.at(clock.now, lambda _: clock.clear(), None)
    clock.at(clock.now, target.note, "cleared")
    clock.run_until(clock.now)
    assert (len(target.seen), clock.next_time()) == (1, None)


def test_a_run_that_was_left_with_events_is_collected():
    target = Noting(clock := EventQueue())
    clock.post(1, target, None)
    reference = weakref.ref(target)
    del target, clock
    gc.collect()
    assert reference() is None


def test_datagrams_keep_their_order_over_batches_and_past_one_that_is_refused():
    with ExitStack() as stack:
        sender, receiver = (stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2))
        for each in (sender, receiver):
            each.bind(("127.0.0.1", 0))
            each.setblocking(False)
        sent = [bytes([number]) * number for number in range(40)]
        send_many(
            sender, [(each, receiver.getsockname()) for each in (*sent[:20], bytes(70_000), *sent[20:])]
        )
        received = []

        def all_have_come():
            received.extend(batch := receive_many(receiver, 25))
            assert len(batch) <= 25
            return len(received) >= len(sent)

        eventually(all_have_come)
        assert received == sent
        assert receive_many(receiver, 25) == []
