cimport cython

cdef double _FIRING_RATE, _OUTSIDE_EXCITATION, _OUTSIDE_INHIBITION, _PRECISION
cdef Py_ssize_t _MOST_ROUNDS


cdef class _Neuron:
    cdef double q, next_q
    cdef list incoming, outgoing


cdef class _Synapse:
    cdef _Neuron sender
    cdef double exciting, inhibiting


cdef class RandomNeuralNetwork:
    cdef list _neurons

    @cython.locals(neuron=_Neuron)
    cpdef double excitation(self, Py_ssize_t index) except? -1
    @cython.locals(neuron=_Neuron, synapse=_Synapse)
    cpdef weights(self)
    @cython.locals(neuron=_Neuron, synapse=_Synapse)
    cpdef set_weights(self, exciting, inhibiting)
    @cython.locals(neuron=_Neuron, synapse=_Synapse, i=Py_ssize_t, j=Py_ssize_t, rivals=Py_ssize_t)
    cpdef teach(self, Py_ssize_t chosen, double amount, bint is_reward)
    @cython.locals(sender=_Neuron, receiver=_Neuron)
    cdef _join(self, double weight)
    @cython.locals(neuron=_Neuron, _=Py_ssize_t)
    cdef _settle(self)


@cython.locals(synapse=_Synapse, up=double, down=double, lost_up=double, lost_down=double)
cdef double _response(_Neuron neuron) except? -1

cdef double _lost_in_sum(double a, double b) noexcept


cdef class Chooser:
    cdef readonly RandomNeuralNetwork net
    cdef public double threshold
    cdef double _learning_rate, _memory

    cpdef learn(self, Py_ssize_t chosen, double reward)
