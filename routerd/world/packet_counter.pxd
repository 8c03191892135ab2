cimport cython
from libc cimport math

from routerd.support.event_queue cimport EventQueue
from routerd.router.packet cimport Packet
from routerd.world.packet_log cimport PacketLog

cdef long long CE, _BUCKETS_PER_E, _MOST_DELAY, _ROUTERS


cdef long long _pair_number(long long flow, long long source, long long destination) except? -1
@cython.locals(bit=cython.ulonglong, router=cython.longlong, seen=cython.ulonglong)
cdef bint _has_looped(list trail) except -1


cdef class _Bucket:
    cdef long long number, total


cdef class _Last:
    cdef long long born, delay, delay_in_warmup


cdef class _Tally:
    cdef long long sent, delivered, dropped, delivered_bytes, hops, longest_delay, successions
    cdef long long delay, delay_changes, looped, reordered
    cdef bint is_taken, measured
    cdef object cell, destination, flow, source
    cdef dict buckets
    cdef _Last last


cdef class PacketCounter:
    cdef public object changed_at, start
    cdef public PacketLog log
    cdef object _real_time, _busy_until, _blame, _dropped_messages, _link_drops, _refused
    cdef dict _buckets, _cells, _rejections, _pairs, _last, _rejected
    cdef EventQueue _clock
    cdef list _closed
    cdef long long _delay, _warmup

    @cython.locals(pair=_Tally)
    cpdef sent(self, Packet packet)
    @cython.locals(pair=_Tally, now=cython.longlong, lag=cython.longlong, index=cython.longlong, bucket=_Bucket)
    cpdef delivered(self, Packet packet, is_overtaken=*)
    @cython.locals(pair=_Tally)
    cpdef dropped(self, router, Packet packet, reason, fault_at, link)
    @cython.locals(key=cython.longlong, measured=cython.bint, pair=_Tally)
    cdef _Tally _tally_of(self, Packet packet)
    cdef _first_delivery(self, _Tally pair)
    cdef _cell(self, router, flow, measured)
    @cython.locals(bucket=_Bucket, buckets=dict, pair=_Tally, sums=list)
    cdef _close_tallies(self)
