cimport cython
from libc cimport math

from routerd.algorithms.learning.choice cimport beyond, exponentials
from routerd.api cimport Packet, Port
from routerd.protocols.linkstate.path_drawing cimport PathDrawing
from routerd.protocols.parts.budget cimport Budget
from routerd.router.messages.sizing cimport microseconds
from routerd.support.named cimport fields, named

cdef double _KEPT
cdef long long _ROUNDS_UNTIL_FORGOTTEN


cdef class Estimate:
    cdef public double idle, delay, next_queue
    cdef public long long size, silent_rounds
    cdef tuple ahead
    cdef Port port


cdef class PathDelays(PathDrawing):
    cdef public dict _estimates
    cdef readonly double _error
    cdef dict _by_answer, _by_path, _ports
    cdef double _rate
    cdef bint _frozen
    cdef Budget _answers

    cpdef draw(self, Packet packet, ahead)
    @cython.locals(estimate=Estimate, ahead=tuple)
    cpdef on_arrival(self, Packet packet, previous)
    @cython.locals(estimate=Estimate, known=dict, delay=double, queue=double)
    cpdef _learn(self, neighbour, signal)
    @cython.locals(alpha=double, beta=double, delay=double, queue=double, scores=list)
    cpdef weights(self, paths, size)
    @cython.locals(estimate=Estimate, port=Port, idle=double)
    cdef (double, double) _outlook(self, tuple path, long long size)
    @cython.locals(estimate=Estimate)
    cdef Estimate _along(self, tuple path)
    @cython.locals(estimate=Estimate)
    cpdef _fade(self)
    @cython.locals(estimate=Estimate)
    cdef Estimate _in_use(self, ahead, size)
    @cython.locals(place=Py_ssize_t, rate=double, delay=double)
    cdef double _idle_delay(self, tuple ahead, long long size) except? -1
