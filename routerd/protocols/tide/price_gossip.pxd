cimport cython

from routerd.api cimport Context, Port
from routerd.protocols.tide.ways cimport Quote
from routerd.support.named cimport named

cdef long long _REPOST_AFTER, _FORGET_AFTER, _MESSAGE_BYTES, _POST_BYTES, _NUMBER_BYTES, _MOST_ROUTERS
cdef double _QUEUED_TO_HALVE, _MOST_THRIFT
cdef Post _FREE


@cython.final
cdef class Post(Quote):
    cdef readonly tuple waits
    cdef tuple entry
    cdef object link
    cdef long long size, version


cdef long long _link(long long origin, long long peer) except -1


@cython.final
cdef class PriceGossip:
    cdef public bint changed
    cdef long long _idle_rounds, _round
    cdef Context _router
    cdef object _neighbours
    cdef double _budget
    cdef dict _posts, _versions, _untold, _tellers, _repost_in
    cdef list _pinned
    cdef set _resting
    cdef bint _is_host, _is_large, _relays

    cpdef list posts(self)
    @cython.locals(told=Post, tolerance=double, price=double)
    cpdef post(self, peer, double queueing, double loss, tuple waits, double transmission)
    cpdef on_traffic(self)
    @cython.locals(post=Post)
    cpdef end_round(self)
    @cython.locals(post=Post)
    cpdef greet(self, neighbour)
    @cython.locals(held=Post, untold=dict, entry=tuple, version=cython.longlong)
    cpdef _hear(self, neighbour, message)
    cdef Post _pin(self, Post post)
    cdef Post _pin_own(self, Post post)
    @cython.locals(untold=dict)
    cdef _spread(self, Post post, sender)
    cdef _tell_soon(self, neighbour, rest=*)
    @cython.locals(post=Post, untold=dict, size=cython.longlong, port=Port, thrift=double)
    cpdef _tell(self, neighbour)
