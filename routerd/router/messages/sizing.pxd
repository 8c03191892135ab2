cimport cython

from routerd.support.named cimport fields

cdef Py_ssize_t UNSURE

cpdef microseconds(double seconds)


cdef class Sizer:
    cpdef Py_ssize_t size(self, value) except -2


cdef class _Whole(Sizer):
    cdef long long _least, _most

    @cython.locals(number=cython.longlong)
    cpdef Py_ssize_t size(self, value) except -2


cdef class _Real(Sizer):
    cdef double _least, _above, _most, _below

    @cython.locals(number=cython.double)
    cpdef Py_ssize_t size(self, value) except -2


cdef class _Flag(Sizer):
    cpdef Py_ssize_t size(self, value) except -2


cdef class _Nothing(Sizer):
    cpdef Py_ssize_t size(self, value) except -2


cdef class _Bytes(Sizer):
    cpdef Py_ssize_t size(self, value) except -2


cdef class _Either(Sizer):
    cdef Sizer _first, _second

    cpdef Py_ssize_t size(self, value) except -2


cdef class _Array(Sizer):
    cdef object _type
    cdef list _items
    cdef Py_ssize_t _shortest, _longest

    @cython.locals(item=Sizer, index=Py_ssize_t, total=Py_ssize_t)
    cpdef Py_ssize_t size(self, value) except -2
