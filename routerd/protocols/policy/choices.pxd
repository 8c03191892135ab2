cimport cython

from routerd.algorithms.learning.network cimport NeuralNetwork
from routerd.api cimport Packet, Port
from routerd.protocols.parts.hellos cimport Neighbours
from routerd.protocols.policy.meters cimport Meters
from routerd.protocols.policy.observing cimport Observations

cdef double inf
cdef Py_ssize_t _CHOICES_KEPT, _WIDTH


cdef class Choice:
    cdef readonly list ports, places
    cdef readonly object ways
    cdef readonly tuple behind


cdef class Choosing:
    cdef public bint _splits
    cdef public list _peers
    cdef public double[::1] _shares, _credits
    cdef public Py_ssize_t _degree
    cdef public Meters _meters
    cdef public Observations _observations
    cdef public object _share_table
    cdef public dict _choices

    cpdef observe(self, Choice choice, destination)
    cpdef choice(self, Packet packet, previous)
    @cython.locals(place=Py_ssize_t)
    cpdef route(self, Packet packet, previous)
    @cython.locals(chosen=Py_ssize_t, place=Py_ssize_t, due=double, credit=double)
    cdef Py_ssize_t _deal(self, list places, double size) except -1
    @cython.locals(choice=Choice)
    cdef Choice _choice(self, tuple key)
    @cython.locals(destination=Py_ssize_t, place=Py_ssize_t, total=double)
    cpdef _normalise_shares(self)
    @cython.locals(number=Py_ssize_t, seconds=double, wait=double)
    cpdef list _queueing(self, Neighbours neighbours, list mapped, double size)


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
