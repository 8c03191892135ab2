cimport cython

from routerd.protocols.tide.ways cimport Path

cdef double _AS_NEAR


cdef class _IdleTimes:
    cdef object _routers
    cdef tuple _graphs, _found

    cdef around(self, root, bint towards)


cdef class Twins:
    cdef object _here, _map

    @cython.locals(step=Path, times=_IdleTimes, most_so_far=double, most_to_go=double)
    cpdef bint are_on(self, Path path, source) except -1
