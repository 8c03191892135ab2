cimport cython

from routerd.algorithms.learning.choice cimport beyond, inverse_powers
from routerd.protocols.linkstate.path_drawing cimport PathDrawing
from routerd.protocols.parts.budget cimport Budget
from routerd.router.messages.sizing cimport microseconds

cdef object named


cdef class Estimate:
    cdef public double idle, delay, next_queue
    cdef public long long size, silent_rounds


cdef class PathDelays(PathDrawing):
    cdef public dict _estimates
    cdef readonly double _error
    cdef dict _ports
    cdef double _rate
    cdef bint _frozen
    cdef Budget _answers

    cpdef draw(self, packet, ahead)
    @cython.locals(ahead=tuple, queue=double, wait=double)
    cpdef on_arrival(self, packet, previous)
    @cython.locals(estimate=Estimate, delay=double, queue=double)
    cpdef _learn(self, neighbour, signal)
    cpdef weights(self, paths, size)
    @cython.locals(estimate=Estimate, wait=double, transmission=double)
    cdef tuple _outlook(self, tuple path, size)
    @cython.locals(estimate=Estimate)
    cdef Estimate _in_use(self, ahead, size)
