cimport cython

cdef Py_ssize_t DEMAND, FILL, MEAN_WAIT, QUEUEING_BEYOND, SHARE, USE, WAIT, _WIDTH
cdef double HIGHEST


cdef class Observations:
    cdef readonly list ports
    cdef public long long steps
    cdef readonly long long version
    cdef object _meters, _news, _table, _rows, _ways
    cdef double _step, _scale
    cdef long long _steps_seen, _changes_seen
    cdef double[::1] _traffic, _heard
    cdef float[::1] _flat_table, _flat_rows, _of_ports, _idle

    @cython.locals(destination=Py_ssize_t, number=Py_ssize_t)
    cpdef of_router(self, ways)
    @cython.locals(at=Py_ssize_t, number=Py_ssize_t)
    cpdef of_packet(self, ways, Py_ssize_t destination, allowed)
    @cython.locals(changes=cython.longlong)
    cpdef follow(self, ways)
    cpdef write_row(self, Py_ssize_t destination, Py_ssize_t number)
    cpdef double feature(self, Py_ssize_t number, Py_ssize_t feature) except? -1
    @cython.locals(number=Py_ssize_t, rate=double, wait=double)
    cdef _read_means(self, ways)
    @cython.locals(wait=double)
    cdef _read_queue(self, Py_ssize_t number)
    @cython.locals(other=Py_ssize_t, feature=Py_ssize_t, demand=double)
    cdef _write(self, Py_ssize_t destination, Py_ssize_t number, float[::1] into, Py_ssize_t at)
