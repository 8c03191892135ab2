# Counts that a neighbour tells stay Python's own numbers, so that no message can make them overflow.
cimport cython

from routerd.api cimport Context

cdef long long _ROUNDS_BETWEEN_COUNTS
cdef double _LONGEST_BETWEEN_COUNTS, _KEPT, _BENEFIT_OF_THE_DOUBT


cdef class _Link:
    cdef object answer, gap, in_a_row, probed, received, told
    cdef double forgiven_at, lost, probe_leaves, sent, told_at
    cdef long long arrived


@cython.final
cdef class LinkLoss:
    cdef readonly set black_holes
    cdef Context _router
    cdef object _on_black_holes
    cdef dict _links
    cdef long long _rounds
    cdef double _telling_bytes

    @cython.locals(link=_Link)
    cpdef count_arrival(self, peer, long long size)
    @cython.locals(link=_Link)
    cpdef double share(self, peer, double size) except? -1
    @cython.locals(link=_Link)
    cpdef on_neighbour(self, peer, up)
    @cython.locals(link=_Link, now=double, is_due=bint)
    cpdef end_round(self, double size)
    @cython.locals(link=_Link)
    cdef _probe(self, peer, counts_as)
    @cython.locals(link=_Link)
    cdef _total(self, peer)
    @cython.locals(link=_Link)
    cdef _tell(self, peer)
    @cython.locals(link=_Link, received=object)
    cpdef _on_sent(self, peer, message)
    @cython.locals(link=_Link)
    cpdef _on_missing(self, peer, message)
    @cython.locals(link=_Link)
    cpdef _on_probe(self, peer, probe)
    @cython.locals(link=_Link)
    cpdef _on_probe_ack(self, peer, _)
