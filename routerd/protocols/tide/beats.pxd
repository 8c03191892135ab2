cimport cython

from routerd.api cimport Context

cdef double _SHORTEST_ROUND, _LONGEST_TICK, _SLOWING


cdef class Beats:
    cdef readonly double earliest
    cdef Context _router
    cdef object _may_be_long, _on_beat, _on_tick, _map, _pace
    cdef double _latest, _round, _began, _round_began

    @cython.locals(now=double, elapsed=double, shortest=double, longest=double, ends_round=bint)
    cpdef end_beat(self)
    cdef _tick_after(self, double wait)
    @cython.locals(now=double)
    cpdef _tick(self, double began, bint is_last)
