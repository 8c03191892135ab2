cimport cython

cdef unsigned char _COMMA, _NEWLINE, _POINT, _ZERO


@cython.final
cdef class CsvBuffer:
    cdef readonly Py_ssize_t rows
    cdef bytearray _storage
    cdef unsigned char* _bytes
    cdef Py_ssize_t _end, _room

    cdef end_row(self)
    @cython.locals(byte=cython.uchar, end=Py_ssize_t, into=cython.p_uchar)
    cdef text(self, bytes cell)
    cdef number(self, unsigned long long number)
    cdef seconds(self, unsigned long long nanoseconds)
    @cython.locals(decimals=cython.ulonglong, places=Py_ssize_t)
    cdef milliseconds(self, long long nanoseconds)
    @cython.locals(places=Py_ssize_t, rest=cython.ulonglong)
    cdef _whole(self, unsigned long long number, unsigned char then)
    @cython.locals(into=cython.p_uchar, start=Py_ssize_t)
    cdef _digits(self, unsigned long long number, Py_ssize_t places, unsigned char then)
    cdef _grow(self, Py_ssize_t size)
