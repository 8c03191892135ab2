cimport cython

from routerd.protocols.parts.hellos cimport Neighbours


cdef class Estimate:
    cdef readonly object neighbour
    cdef readonly double value


cdef class EstimateTable:
    cdef public Neighbours _neighbours
    cdef public double _untried
    cdef public dict _columns, _rows

    @cython.locals(best=Estimate, each=Estimate)
    cpdef Estimate best(self, destination)
    @cython.locals(column=dict, estimate=Estimate)
    cpdef double move(self, destination, neighbour, double sample, double rate) except? -1
    @cython.locals(row=list)
    cdef list _row(self, destination)
