cimport cython

from routerd.algorithms.learning.choice cimport least
from routerd.protocols.parts.hellos cimport Neighbours


cdef class EstimateTable:
    cdef readonly dict columns
    cdef Neighbours _neighbours
    cdef object _untried
    cdef dict _rows

    @cython.locals(row=dict)
    cpdef dict row(self, destination)
    @cython.locals(column=dict, row=dict, old=double, new=object)
    cpdef double move(self, destination, neighbour, double sample, double rate) except? -1
