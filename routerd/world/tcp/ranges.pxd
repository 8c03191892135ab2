cimport cython


cdef class Ranges:
    cdef public list bounds

    @cython.locals(first=Py_ssize_t, gap=Py_ssize_t, last=Py_ssize_t, new=list, points=list)
    cpdef add(self, start, end)
    @cython.locals(index=Py_ssize_t)
    cpdef tuple around(self, number)
