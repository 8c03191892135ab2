cimport cython
from libc cimport math

cdef double _MOMENTUM, _SMOOTHING, _SATURATED, nan


@cython.final
cdef class _Layer:
    cdef bint is_tanh, is_relu
    cdef Py_ssize_t inputs, outputs, count
    cdef double[::1] weights, gradient, mean, square, sums, errors, values
    cdef long long[::1] places
    cdef signed char[::1] has_learned

    @cython.locals(j=Py_ssize_t, k=Py_ssize_t, row=Py_ssize_t, biases=Py_ssize_t)
    cdef void run(self) noexcept
    @cython.locals(j=Py_ssize_t)
    cdef void feed(self, _Layer above) noexcept
    @cython.locals(i=Py_ssize_t, k=Py_ssize_t, biases=Py_ssize_t)
    cdef void teach(self, Py_ssize_t j, double target, _Layer below) noexcept
    @cython.locals(i=Py_ssize_t, j=Py_ssize_t, k=Py_ssize_t, row=Py_ssize_t)
    cdef void pass_back(self, _Layer below) noexcept
    cdef double _activated(self, double total) noexcept
    cdef double _slope(self, double output) noexcept
    @cython.locals(i=Py_ssize_t, at=Py_ssize_t)
    cdef void step(self, double size, double share) noexcept


cdef class NeuralNetwork:
    cdef list _layers, _activations
    cdef _Layer _first, _last
    cdef double[::1] _aims
    cdef long long _steps, _targets

    @cython.locals(layer=_Layer)
    cpdef step(self, double rate)
    @cython.locals(j=Py_ssize_t)
    cpdef clear(self)
    cpdef put(self, Py_ssize_t place, double value)
    cpdef run(self)
    cpdef double output(self, Py_ssize_t place) except? -1
    cpdef aim(self, Py_ssize_t place, double target)
    @cython.locals(layer=_Layer, below=_Layer, j=Py_ssize_t, k=Py_ssize_t, depth=Py_ssize_t)
    cpdef add_to_batch(self)
    cdef _check_made(self)
    cdef _put_all(self, inputs)
    @cython.locals(layer=_Layer, above=_Layer, depth=Py_ssize_t)
    cdef _Layer _run_hidden(self)
    cdef Py_ssize_t _checked_output(self, Py_ssize_t place) except -1
