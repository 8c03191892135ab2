cimport cython

from routerd.world.tcp.end cimport End, Host, TcpFlow
from routerd.world.tcp.ranges cimport Ranges
from routerd.world.tcp.segment cimport Segment

cdef long long NEVER, ACK, CE, LAST, TCP_HEADER_BYTES


cdef class Receiver(End):
    cdef long long _ack_at, _acknowledged, _echo, _last, _last_payload, _marks
    cdef bint _was_marked
    cdef Ranges _arrived
    cdef tuple _blocks, _competitor

    @cython.locals(bounds=list, expected=cython.longlong, reached=cython.longlong)
    @cython.locals(is_complete=cython.bint, is_marked=cython.bint, is_news=cython.bint)
    cpdef bint on_data(self, Segment segment) except -1
    cdef _on_timer(self, long long now)
    cdef _acknowledge(self, duplicate=*)
    cdef Segment _reply(self, long long kind, long long size, long long echo)
