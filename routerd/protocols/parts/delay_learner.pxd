cimport cython

from routerd.api cimport Context, Packet, Port
from routerd.protocols.parts.hellos cimport Neighbours


cdef class DelayLearner:
    cdef object __weakref__
    cdef public Context router
    cdef public object options, _id
    cdef public Neighbours neighbours
    cdef public bint frozen
    cdef public dict _ports
    cdef dict _favourites
    cdef double _mean_size, _error
    cdef long long _changes

    @cython.locals(port=Port)
    cpdef double hop_time(self, neighbour) except? -1
    cpdef note_size(self, Packet packet)
    cpdef note_error(self, double seconds)
    cpdef note_favourite(self, destination, way)
