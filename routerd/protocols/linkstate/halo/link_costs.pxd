cimport cython

from routerd.router.messages.sizing cimport microseconds
from routerd.support.named cimport fields, named



cdef class LinkCosts:
    cdef public bint changed
    cdef readonly dict held
    cdef object _router, _id, _neighbours
    cdef double _budget
    cdef long long _sequence
    cdef dict _untold, _tellers
    cdef set _resting

    cpdef originate(self, queueing)
    @cython.locals(sequence=cython.longlong, known=cython.longlong, untold=dict)
    cpdef _hear(self, neighbour, message)
    @cython.locals(untold=dict)
    cdef _install(self, costs, sender)
    cdef _offer(self, neighbour, origin)
    cdef _tell_after(self, neighbour, rest)
    @cython.locals(untold=dict)
    cpdef _tell(self, neighbour)


@cython.locals(size=Py_ssize_t)
cdef Py_ssize_t _size(message) except -1
