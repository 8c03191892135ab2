cimport cython

from routerd.algorithms.learning.choice cimport beyond, following, weighted
from routerd.api cimport Context, Packet
from routerd.protocols.parts.hellos cimport Neighbours


cdef class PathDrawing:
    cdef public Context router
    cdef public object options, map, last_size, last_weights
    cdef public Neighbours neighbours
    cdef readonly dict _paths
    cdef object _id, _uniform

    cpdef weights(self, paths, size)
    cpdef remaining(self, Packet packet)
    cpdef route(self, Packet packet, previous)
    @cython.locals(key=tuple, paths=list, path=tuple)
    cpdef draw(self, Packet packet, ahead)
