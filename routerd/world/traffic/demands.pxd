cimport cython
from libc.math cimport llrint as round

from routerd.world.traffic.poisson cimport Poisson

cdef long long NEVER


cdef class Demands:
    cdef long long time
    cdef object source, destination, size

    cdef bint advance(self) except -1


cdef class Listed(Demands):
    cdef object _rows

    cdef bint advance(self) except -1


cdef class Drawn(Demands):
    cdef object _fixed_size, _periods, _random, _sizes, _timed, _traffic
    cdef Poisson _poisson
    cdef double _start, _stop

    cdef bint advance(self) except -1
    @cython.locals(seconds=cython.double)
    cdef bint _depart(self) except -1


cdef class OnTheRoad(Demands):
    cdef Demands _all
    cdef object _movement, _start

    cdef bint advance(self) except -1
