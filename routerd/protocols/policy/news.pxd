cimport cython

cdef double inf


cdef class News:
    cdef readonly object heard
    cdef readonly long long changes
    cdef object _router, _neighbours, _budget, _news, _ways
    cdef dict _ports
    cdef list _own, _told_at
    cdef bint _is_behind
    cdef long long _steps_to_repeat, _worked_in
    cdef double[::1] _detours, _flat_heard, _flat_news, _queueing, _told
    cdef Py_ssize_t[::1] _places

    @cython.locals(at=Py_ssize_t)
    cpdef tell(self, ways, list own)
    @cython.locals(at=Py_ssize_t, destination=Py_ssize_t, number=Py_ssize_t, way=Py_ssize_t, own=double, least=double)
    cdef _work_out(self, Py_ssize_t routers, Py_ssize_t here)
    @cython.locals(at=Py_ssize_t, number=Py_ssize_t, change=double)
    cdef _send(self, Py_ssize_t routers, double tolerance)
