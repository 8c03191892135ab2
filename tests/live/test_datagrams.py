"""What arrives on a router's socket. Datagrams are handed over directly, in virtual time."""

from random import Random

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerd.live.transport.authentication import SecretAuthenticator, TagAuthenticator
from routerd.live.transport.codec import Codec
from routerd.live.transport.udp import Udp
from routerd.router.packet import ControlFrame, HeaderCheck, Packet
from routerd.support.units import SECOND
from routerd.world.wire import under_way
from tests.support.strategies import mutated
from tests.support.virtual import bundled_plan, started

PLAN = bundled_plan("ring", protocol="kocra", traffic=[{"from": "a", "to": "d", "rate": "0pps"}])
CODEC = Codec(PLAN)
DUE = SECOND // 10 + 1
authenticators = pytest.mark.parametrize("authenticator", [SecretAuthenticator, TagAuthenticator])


def packet():
    made = Packet(0, 0, 3, 512, 0, 1000)
    made.inner_check_header = HeaderCheck()
    made.set_header((0, 1, 2, 3))
    made.inner_check_header = None
    return made


class Link:
    """From router 0 to router 1."""

    def __init__(self, authenticator, secret=b"s" * 16):
        self.simulation = started(PLAN, 0.1)
        self.udp = Udp([], "", CODEC, authenticator(secret))
        self.udp.addresses[1] = None
        self.send = self.udp.transport(self.simulation.network.wires[0, 1])

    def datagrams(self, *frames):
        """Each is sent before the next is made."""
        return [datagram for frame in frames for datagram in self.together(frame)]

    def together(self, *frames):
        for frame in frames:
            self.send(DUE, frame)
        return [datagram for datagram, _ in self.udp.take_unsent()[0]]

    def take(self, datagrams, router=1):
        """The frames that get through, and how many datagrams were rejected in all."""
        network = self.simulation.network
        before = set(under_way(network.clock))
        for datagram in datagrams:
            self.udp.take(router, datagram, network)
        network.report()
        frames = [frame for wire, frame in under_way(network.clock) if (wire, frame) not in before]
        return frames, self.simulation.totals.rejected.total()


@authenticators
def test_a_packet_comes_out_as_it_went_in(authenticator):
    link = Link(authenticator)
    (arrived,), rejected = link.take(link.datagrams(packet()))
    assert all(getattr(arrived, name) == getattr(packet(), name) for name in Packet.__slots__)
    assert rejected == 0


@authenticators
def test_another_networks_datagram_is_rejected(authenticator):
    assert Link(authenticator).take(Link(authenticator, b"t" * 16).datagrams(packet())) == ([], 1)


@authenticators
def test_truncated_datagrams_deliver_no_packet(authenticator):
    link = Link(authenticator)
    datagrams = link.datagrams(*[packet()] * 50)
    frames, _ = link.take(datagram[:length] for length, datagram in enumerate(datagrams))
    assert not any(isinstance(frame, Packet) for frame in frames)


def test_between_machines_the_secret_is_not_sent_and_no_byte_can_be_changed():
    link = Link(TagAuthenticator)
    (datagram,) = link.datagrams(packet())
    assert b"s" * 16 not in datagram
    changed = [datagram[:n] + bytes([datagram[n] ^ 1]) + datagram[n + 1 :] for n in range(len(datagram))]
    assert link.take(changed) == ([], len(datagram))


def test_a_replay_is_rejected_but_a_straggler_is_not():
    link = Link(TagAuthenticator)
    first, lost, straggler, last = link.datagrams(*[packet()] * 4)
    frames, rejected = link.take([first, last, first, straggler, last, straggler])
    assert (len(frames), rejected, link.udp.missing) == (3, 3, 1)
    assert link.take([lost], router=5) == ([], 4)


def test_frames_that_wait_together_share_datagrams_that_fit_the_mtu():
    link, payloads = Link(TagAuthenticator), [b"\x90" + bytes([n]) * 100 for n in range(30)]
    datagrams = link.together(*(ControlFrame("", each) for each in payloads))
    assert len(datagrams) == 3
    assert max(map(len, datagrams)) + 28 <= 1500
    frames, rejected = link.take([datagrams[0], datagrams[0], datagrams[2]])
    assert [frame.payload for frame in frames] == payloads[:11] + payloads[22:]
    assert (rejected, link.udp.missing) == (1, 11)


def test_a_replay_from_before_a_restart_is_rejected():
    link = Link(TagAuthenticator)
    datagrams = link.datagrams(packet())
    link.udp.since = DUE + 1
    assert link.take(datagrams) == ([], 1)


def test_a_long_message_travels_in_pieces_that_fit_the_mtu():
    link, payload = Link(TagAuthenticator), b"\x90" + Random(1).randbytes(20_000)
    pieces = link.datagrams(ControlFrame("", payload))
    assert max(map(len, pieces)) + 28 <= 1500
    assert link.take(pieces[1:]) == ([], 0)
    pieces = link.datagrams(ControlFrame("", payload))
    Random(1).shuffle(pieces)
    assert [frame.payload for frame in link.take(pieces)[0]] == [payload]


@pytest.mark.slow
@settings(max_examples=100)
@given(st.data())
def test_whatever_the_decoder_lets_through_is_safe_to_forward(data):
    link, body = Link(SecretAuthenticator), CODEC.encode(packet())
    bodies = [msgpack.packb(mutated(data.draw, msgpack.unpackb(body[1:]))) for _ in range(10)]
    bodies.append(data.draw(st.binary(max_size=60)))
    frames, rejected = link.take(link.datagrams(*(ControlFrame("", body[:1] + each) for each in bodies)))
    link.simulation.clock.run_until(SECOND // 5)
    assert len(frames) + rejected == len(bodies)
