cimport cython

from routerd.algorithms.learning.choice cimport least
from routerd.api cimport Packet
from routerd.protocols.parts.budget cimport Budget
from routerd.protocols.parts.delay_learner cimport DelayLearner
from routerd.protocols.parts.estimates cimport Estimate
from routerd.router.messages.sizing cimport microseconds
from routerd.support.named cimport fields, named


cdef class QCore(DelayLearner):
    cdef public Budget feedback
    cdef public object on_choice

    cpdef estimates(self, destination)
    cpdef learn(self, destination, neighbour, double beyond, double confidence)
    cpdef double confidence(self, destination, neighbour) except? -1
    cpdef route(self, Packet packet, previous)
    cpdef on_arrival(self, Packet packet, previous)
    cpdef answer(self, neighbour, destination)
    @cython.locals(wait=double, told=object)
    cpdef outlook(self, destination)
    @cython.locals(delay=double, confidence=double, certain=double)
    cpdef hear(self, destination, neighbour, outlook)
    cdef Estimate _best(self, destination)
