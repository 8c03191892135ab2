cimport cython
from libc cimport math


cdef class Poisson:
    cdef double time, _total
    cdef object _uniform

    @cython.locals(draw=cython.double)
    cdef advance(self)
    cdef _pick(self, double share)


cdef class ByRates(Poisson):
    cdef double[::1] _bounds
    cdef list _destinations

    @cython.locals(half=Py_ssize_t, left=Py_ssize_t, place=Py_ssize_t)
    cdef _pick(self, double share)


cdef class ByMasses(Poisson):
    cdef object _row

    cdef _pick(self, double share)
