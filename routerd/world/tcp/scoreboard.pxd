cimport cython

from routerd.world.tcp.ranges cimport Ranges
from routerd.world.tcp.round_trip cimport RoundTrip
from routerd.world.tcp.segment cimport Segment


cdef class Scoreboard:
    cdef public long long next, unacknowledged
    cdef public bint reordering_seen
    cdef public object flight
    cdef public list lost_in_order
    cdef long long _highest, _newest_rtt, _recoveries_left, _widened_in
    cdef Ranges _arrived
    cdef object _window_steps
    cdef dict _lost
    cdef set _resent
    cdef tuple _newest
    cdef RoundTrip _round_trip

    @cython.locals(first=cython.longlong, last=cython.longlong, number=cython.longlong)
    cpdef acknowledge_in_order(self, long long end, long long now)
    cpdef tuple acknowledge(self, Segment ack, long long now)
    cpdef tuple detect_losses(self, long long now, bint recovering)
