cimport cython

from routerd.protocols.tide.path cimport Path, Steps

cdef double inf, _SLACK


cdef class _IdleTimes:
    cdef object _routers
    cdef tuple _graphs, _found

    cdef around(self, root, bint towards)


cdef class Twins:
    cdef object _here, _map

    @cython.locals(steps=Steps, row=Py_ssize_t, times=_IdleTimes, slack=double)
    cpdef double queueing_to(self, Path path, source) except? -1
