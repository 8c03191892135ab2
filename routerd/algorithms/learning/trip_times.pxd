cimport cython
from libc cimport math

cdef double _SMOOTHING, _CONFIDENCE, _WEIGHT_OF_BEST, _SHORTEST


cdef class _Trip:
    cdef double at, seconds


cdef class TripTimes:
    cdef readonly double mean
    cdef double _variance, _window
    cdef list _recent, _bests

    @cython.locals(latest=_Trip)
    cpdef add(self, double trip, double now)
    cpdef bint is_good(self, double trip, double now) except -1
    cpdef double goodness(self) except? -1
    cdef double _upper_limit(self) except? -1
    @cython.locals(oldest=_Trip)
    cdef _forget(self, double now)


cdef double _seconds(_Trip trip) except? -1
cpdef double squash(double goodness, double steepness) except? -1
