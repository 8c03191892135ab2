cimport cython

from routerd.api cimport Context, Port
from routerd.support.named cimport fields, named

cdef long long _REPOST_AFTER, _FORGET_AFTER, _MESSAGE_BYTES, _POST_BYTES, _NUMBER_BYTES
cdef double _QUEUED_TO_HALVE, _MOST_THRIFT


cdef class _Post:
    cdef object version, quote
    cdef tuple numbers
    cdef long long age


cdef class PriceGossip:
    cdef public bint changed
    cdef long long _idle_rounds
    cdef Context _router
    cdef object _neighbours
    cdef double _budget
    cdef dict _posts, _versions, _untold, _tellers
    cdef set _resting
    cdef bint _is_host, _is_large, _relays

    @cython.locals(post=_Post)
    cpdef dict quotes(self)
    @cython.locals(post=_Post)
    cpdef dict prices(self)
    @cython.locals(post=_Post, told_queueing=double, told_loss=double, tolerance=double, price=double)
    cpdef post(self, peer, double queueing, double loss, tuple waits, double transmission)
    cpdef on_traffic(self)
    @cython.locals(post=_Post)
    cpdef end_round(self)
    @cython.locals(held=_Post)
    cpdef _hear(self, neighbour, message)
    @cython.locals(untold=dict)
    cdef _pin(self, tuple link, _Post post, sender)
    cdef _tell_soon(self, neighbour, rest=*)
    @cython.locals(post=_Post, untold=dict, link=tuple, size=cython.longlong, port=Port, thrift=double)
    cpdef _tell(self, neighbour)
