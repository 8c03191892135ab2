"""The stream between a worker and the supervisor."""

import asyncio
import socket

import pytest

from routerd.live.transport.channel import Channel
from routerd.live.worker.messages import FROM_WORKER, TO_WORKER, TimeQuery


@pytest.mark.parametrize(("secret", "heard"), [(b"ours", [TimeQuery(1)]), (b"theirs", [])])
def test_only_a_member_is_heard_on_the_channel(secret, heard):
    async def talk():
        ends = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
        supervisor, worker = await asyncio.gather(
            Channel.over(*ends[0], b"ours", FROM_WORKER, False),
            Channel.over(*ends[1], secret, TO_WORKER, True),
        )
        worker.send(TimeQuery(1))
        worker.close()
        messages = [message async for message in supervisor]
        supervisor.close()
        return messages

    assert asyncio.run(talk()) == heard
