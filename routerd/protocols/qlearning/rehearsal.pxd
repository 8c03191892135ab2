cimport cython
from libc cimport math

from routerd.algorithms.learning.network cimport NeuralNetwork
from routerd.api cimport Port
from routerd.protocols.parts.estimates cimport Estimate
from routerd.protocols.qlearning.base cimport QCore

cdef double _UNIT, _HIGHEST_OUTPUT, _QUEUE_SCALE, _NO_TARGET


cdef class Situation:
    cdef object key
    cdef Py_ssize_t at, samples


cdef class Rehearsal(QCore):
    cdef public NeuralNetwork _net
    cdef public object _awaited
    cdef readonly dict _outputs, _samples
    cdef readonly set _fully_sampled
    cdef dict _passes, _situations
    cdef list _port_list, _free
    cdef double[::1] _rows
    cdef object _seed
    cdef Py_ssize_t _degree, _width, _untrained
    cdef bint _is_read_as_it_is

    @cython.locals(expected=double, pair=Py_ssize_t)
    cpdef learn(self, destination, neighbour, double beyond, double confidence)
    @cython.locals(best=object, onward=double, lowest=double, index=Py_ssize_t, port=Port)
    cdef Estimate _best(self, destination)
    @cython.locals(index=Py_ssize_t)
    cpdef Py_ssize_t _pair(self, Py_ssize_t destination, neighbour) except -1
    @cython.locals(key=object, number=cython.longlong, port=Port)
    cdef _key(self, destination)
    @cython.locals(beyond=list, output=double, index=Py_ssize_t)
    cdef list _beyond(self, key, destination)
    @cython.locals(index=Py_ssize_t, port=Port)
    cdef _write_inputs(self, Py_ssize_t at, double destination)
    @cython.locals(destination=Py_ssize_t, index=Py_ssize_t)
    cdef _put_inputs(self, Py_ssize_t at)
    @cython.locals(situation=Situation)
    cdef Situation _keep(self, Py_ssize_t pair, key, double target)
    @cython.locals(situation=Situation)
    cpdef _forget(self, Py_ssize_t pair)
    cdef Py_ssize_t _place_of_target(self, Py_ssize_t pair, Situation situation) except -1
    @cython.locals(situation=Situation, index=Py_ssize_t)
    cpdef _sample(self, Py_ssize_t pair)
    @cython.locals(situation=Situation, index=Py_ssize_t)
    cpdef _restore(self, Py_ssize_t pair, queues, target)
    @cython.locals(row=Py_ssize_t)
    cpdef _train(self)
    @cython.locals(index=Py_ssize_t)
    cdef _rehearse(self, Py_ssize_t at)
