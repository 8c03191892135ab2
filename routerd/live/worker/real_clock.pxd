cimport cython
from cpython cimport time

from routerd.support.event_queue cimport EventQueue
from routerd.live.transport.udp cimport Udp

cdef long long NOTICEABLE_STALL, STOPPED, _EVENTS_PER_SLICE, _LONG_CALL, _TIME_SLICE


cdef class RealClock:
    cdef public object horizon, stalls
    cdef public long long origin, longest_stall
    cdef public bint is_running, does_chores
    cdef EventQueue _events
    cdef Udp _udp
    cdef object _offset, _loop, _only_router, _timer, _network, _medium
    cdef bint _is_awake

    cpdef long long now(self) except? -1
    cpdef wake(self)
    cdef _advance(self)
    @cython.locals(due=cython.longlong, limit=cython.longlong)
    cdef _run_due(self)
    cdef _note_stall(self, long long due, long long now)
    @cython.locals(began=cython.longlong, took=cython.longlong)
    cdef _run_timed(self, until)
