cimport cython

from routerd.api cimport Port

cdef double FAST


cdef class Budget:
    cdef object _router, _rate, _send, _share, _burst
    cdef dict _asymmetric, _even, _owed
    cdef set _said_slow

    @cython.locals(even=Port, rate=double)
    cpdef send(self, neighbour, message, bint with_data=*)
