cimport cython

cdef double _TRANSMISSIONS_REMEMBERED, _FEWEST_STEPS_REMEMBERED


cdef class PortMeans:
    cdef object _router
    cdef dict _totals
    cdef double _read_at
    cdef readonly double elapsed

    @cython.locals(elapsed=double, waited=double, use=double)
    cpdef list read(self)


cdef class Meters:
    cdef object _router, _step, _ports
    cdef PortMeans _means
    cdef readonly double size, forward_wait
    cdef readonly list use, mean_wait
    cdef readonly object traffic
    cdef double[::1] _flat_traffic, _routed_bytes
    cdef long long _routed_packets

    cpdef count(self, Py_ssize_t place, double size)
    @cython.locals(number=Py_ssize_t, place=Py_ssize_t, use=double, queue=double, rate=double, quickest=double)
    cpdef read(self)
