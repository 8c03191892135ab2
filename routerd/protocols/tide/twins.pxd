cimport cython

from routerd.protocols.tide.ways cimport Path

cdef double inf, _SLACK


cdef class _IdleTimes:
    cdef object _routers
    cdef tuple _graphs, _found

    cdef around(self, root, bint towards)


cdef class Twins:
    cdef object _here, _map

    @cython.locals(step=Path, times=_IdleTimes, slack=double)
    cpdef double queueing_to(self, Path path, source) except? -1
