cimport cython
from libc cimport math

cdef double _MOMENTUM, _SMOOTHING, _SATURATED, nan


@cython.locals(y=double, odd=double, even=double, over=double, under=double, _=int)
cdef inline double _tanh(double x) noexcept


@cython.final
cdef class _Layer:
    cdef _Layer below
    cdef bint is_tanh, is_relu, is_last
    cdef Py_ssize_t inputs, outputs, width, count
    cdef double[::1] weights, gradient, mean, square, sums, errors, values
    cdef long long[::1] places
    cdef signed char[::1] has_learned

    @cython.locals(j=Py_ssize_t, k=Py_ssize_t, row=Py_ssize_t, biases=Py_ssize_t)
    cdef void run(self) noexcept
    cdef inline void run_below(self) noexcept
    @cython.locals(k=Py_ssize_t)
    cdef inline double output(self, Py_ssize_t j) noexcept
    @cython.locals(k=Py_ssize_t, row=Py_ssize_t)
    cdef void teach(self, Py_ssize_t j, double target) noexcept
    @cython.locals(i=Py_ssize_t, j=Py_ssize_t, k=Py_ssize_t, row=Py_ssize_t, biases=Py_ssize_t)
    cdef void pass_back(self) noexcept
    cdef inline double _activated(self, double total) noexcept
    cdef inline double _slope(self, double output) noexcept
    @cython.locals(line=Py_ssize_t, at=Py_ssize_t)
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
    @cython.locals(j=Py_ssize_t)
    cpdef run(self)
    cpdef double output(self, Py_ssize_t place) except? -1
    cpdef aim(self, Py_ssize_t place, double target)
    @cython.locals(j=Py_ssize_t)
    cpdef add_to_batch(self)
    @cython.final
    cdef _check_made(self)
    cdef _put_all(self, inputs)
    @cython.final
    cdef Py_ssize_t _checked_output(self, Py_ssize_t place) except -1
