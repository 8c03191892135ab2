cimport cython

from routerd.algorithms.learning.network cimport NeuralNetwork
from routerd.api cimport Packet, Port
from routerd.protocols.policy.meters cimport Meters
from routerd.protocols.policy.observing cimport Observations

cdef double inf
cdef Py_ssize_t _WIDTH


cdef class Choice:
    cdef readonly list ports, places
    cdef readonly object ways
    cdef readonly tuple behind


cdef class Choosing:
    cdef public bint _splits
    cdef public list _peers, _shares, _credits
    cdef public Py_ssize_t _degree
    cdef public Meters _meters
    cdef public Observations _observations
    cdef public dict _choices

    cpdef observe(self, Choice choice, destination)
    cpdef choice(self, Packet packet, previous)
    @cython.locals(place=Py_ssize_t)
    cpdef route(self, Packet packet, previous)
    @cython.locals(chosen=Py_ssize_t, place=Py_ssize_t, share=double, credit=double)
    cdef Py_ssize_t _deal(self, list places, double size) except -1
    @cython.locals(choice=Choice)
    cdef Choice _choice(self, tuple key)


cdef class Scorer:
    cdef NeuralNetwork _network
    cdef Observations _observations
    cdef double _margin, _largest
    cdef long long _version
    cdef dict _idle_scores

    @cython.locals(best=object, highest=double, second=double)
    cpdef clear_best(self, Choice choice, Py_ssize_t destination)
    @cython.locals(feature=Py_ssize_t, place=object, port=Port)
    cdef double _score(self, Py_ssize_t destination, Py_ssize_t number) except? -1
