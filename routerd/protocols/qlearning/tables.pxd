cimport cython
from libc cimport math

from routerd.api cimport Packet, Port
from routerd.protocols.parts.estimates cimport Estimate, EstimateTable
from routerd.protocols.qlearning.base cimport QCore

cdef double FAST


cdef class QTable(QCore):
    cdef readonly EstimateTable _table
    cdef public dict _loaded
    cdef bint _is_read_as_it_is

    cpdef estimates(self, destination)
    cpdef move(self, destination, neighbour, double beyond, double rate)
    cdef Estimate _best(self, destination)


cdef class FixedRateRules(QTable):
    cpdef learn(self, destination, neighbour, double beyond, double confidence)


cdef class ConfidenceRules(QTable):
    cdef public dict _confidences

    @cython.locals(column=dict, port=Port, confidence=double, updated=double, decay=double)
    cpdef double confidence(self, destination, neighbour) except? -1
    cpdef learn(self, destination, neighbour, double beyond, double confidence)


cdef class DualRules(ConfidenceRules):
    cpdef route(self, Packet packet, previous)
    cpdef on_arrival(self, Packet packet, previous)
