"""Control messages on their way out of a router, and into one."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from typing import Any

from pydantic import ValidationError

from routerd import compiled
from routerd.router.messages.shapes import MALFORMED, MAX_MESSAGE_BYTES, BadMessage, checker, misfit, unpacked
from routerd.router.messages.sizing import sizer_of
from routerd.router.packet import MESSAGE_OVERHEAD_BYTES, ControlFrame, pack


class MessageKind:
    """What all routers that listen for one shape under one code have in common."""

    __slots__ = ("check", "code", "code_bytes", "name", "prefix", "shape", "sizer")

    def __init__(self, shape: type, code: int, routers: int) -> None:
        self.shape, self.code, self.prefix = shape, code, (code,)
        self.name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", shape.__name__).lower()
        self.check = checker(shape, routers)
        # Interpreted, it is quicker to pack and check.
        self.sizer = sizer_of(shape, routers) if compiled.in_use else None
        fields = (0,) * len(getattr(shape, "_fields", ()))
        self.code_bytes = len(pack(self.prefix + fields)) - len(pack(fields))


_kind_of = lru_cache(maxsize=256)(MessageKind)


class Inbox:
    """A router's handlers, by the code that a message starts with."""

    def __init__(self, routers: int) -> None:
        self._routers = routers
        self._handlers: dict[int, tuple[MessageKind, Callable[[int, Any], None]]] = {}
        self.last_message: object = None
        self.last_size = 0
        """Of the last message that came unpacked. It need not be measured again if it is passed on as it is."""

    def add(self, code: int, shape: type, handler: Callable[[int, Any], None]) -> MessageKind:
        kind = _kind_of(shape, code, self._routers)
        self._handlers[code] = kind, handler
        return kind

    def dispatch(self, neighbour: int, frame: ControlFrame) -> None:
        values = None
        if frame.inner_packed is None and (listener := self._handlers.get(frame.inner_code)):
            kind, handler = listener
            if type(frame.inner_message) is kind.shape:
                values = self.last_message = frame.inner_message
                self.last_size = frame.inner_size - MESSAGE_OVERHEAD_BYTES - kind.code_bytes
        is_checked = values is not None
        if not is_checked:
            try:
                fields = unpacked(frame.inner_packed or frame.inner_payload)
                kind, handler = self._handlers[fields[0]]
                values = fields[1:]
            except MALFORMED as error:
                raise BadMessage("this router listens for no such message") from error
        try:
            if not is_checked:
                try:
                    values = kind.check(values)
                except MALFORMED as error:
                    raise BadMessage(
                        misfit(error, kind.shape) if isinstance(error, ValidationError) else repr(error)
                    ) from error
            handler(neighbour, values)
        except BadMessage as refusal:
            refusal.kind = kind.name
            raise


class Mailbox:
    """A message's code is its place in the order of `listen` calls, which all routers make alike.

    A scheduler's codes are negative, since routers with one protocol may differ in their schedulers.
    """

    def __init__(self, inbox: Inbox, of_scheduler: bool = False) -> None:
        self._inbox = inbox
        self._next_code = count(-1, -1) if of_scheduler else count()
        self._kinds: dict[type, MessageKind] = {}
        self._last_kind: MessageKind | None = None

    def listen(self, shape: type, handler: Callable[[int, Any], None]) -> None:
        self._kinds[shape] = self._inbox.add(next(self._next_code), shape, handler)
        self._last_kind = None

    def encode(self, message: tuple[Any, ...]) -> ControlFrame:
        kind = self._last_kind
        if kind is None or kind.shape is not type(message):
            kind = self._last_kind = self._kinds.get(type(message))
        if kind is None:
            raise TypeError(f"call listen({type(message).__name__}, handler) before sending one")
        if message is self._inbox.last_message:
            size = self._inbox.last_size
        else:
            size = -1 if kind.sizer is None else kind.sizer.size(message)
        if size >= 0:
            size += kind.code_bytes
            frame = ControlFrame.__new__(ControlFrame)
            frame.inner_kind, frame.inner_code, frame.inner_message, frame.inner_packed = (
                kind.name,
                kind.code,
                message,
                None,
            )
            frame.inner_size = size + MESSAGE_OVERHEAD_BYTES
        else:
            size = len(payload := pack(kind.prefix + message))
            frame = ControlFrame(kind.name, payload)
        if size > MAX_MESSAGE_BYTES:
            raise ValueError(f"a message of {size} bytes is over the limit of {MAX_MESSAGE_BYTES}")
        return frame
