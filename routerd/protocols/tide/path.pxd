cimport cython

cdef Py_ssize_t _NOWHERE, _SKETCH_BITS
cdef object _NO_PRICES, _NO_PLACES


@cython.locals(bit=cython.longlong)
cdef long long _sketched(Py_ssize_t router) noexcept


@cython.final
cdef class Visited:
    cdef readonly Py_ssize_t source
    cdef long long sketch
    cdef tuple _others

    @cython.locals(router=long)
    cpdef note(self, Py_ssize_t source, tuple others)
    @cython.locals(other=long)
    cdef bint has(self, Py_ssize_t router) except -1


@cython.final
cdef class Steps:
    cdef double[::1] _prices
    cdef int[::1] _places

    cpdef double price(self, Py_ssize_t row) except? -1
    cpdef double queueing(self, Py_ssize_t row) except? -1
    cdef double slowest(self, Py_ssize_t row) except? -1
    cpdef Py_ssize_t end(self, Py_ssize_t row) except -2
    cpdef Py_ssize_t before(self, Py_ssize_t row) except -2
    cdef Py_ssize_t links(self, Py_ssize_t row) except -2
    cdef bint is_settled(self, Py_ssize_t row) except -1
    cdef void begin(self, Py_ssize_t row, double price) except *
    cdef void offer(
        self, Py_ssize_t row, Py_ssize_t before, Py_ssize_t links, double price, double queueing, double slowest
    ) except *
    cdef void settle(self, Py_ssize_t row, Py_ssize_t end) except *
    @cython.locals(highest=Py_ssize_t, other_highest=Py_ssize_t)
    cdef bint wins_tie(self, Py_ssize_t row, Py_ssize_t other) except -1
    @cython.locals(path=Path)
    cdef Path path(self, neighbour, Py_ssize_t row)


@cython.final
cdef class Path:
    cdef readonly object neighbour
    cdef readonly Steps steps
    cdef readonly Py_ssize_t row, links
    cdef readonly double price, queueing, slowest
    cdef long long sketch

    @cython.locals(row=Py_ssize_t)
    cpdef bint meets(self, Visited visited) except -1
    @cython.locals(row=Py_ssize_t, other_row=Py_ssize_t, _=Py_ssize_t)
    cpdef double queueing_apart(self, Path other) except? -1
    @cython.locals(alone=Steps, row=Py_ssize_t, place=Py_ssize_t)
    cdef Path alone(self)
