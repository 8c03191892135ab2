cimport cython
from libc cimport math


@cython.locals(best=object, lowest=cython.double, value=cython.double)
cpdef least(values)

@cython.locals(total=cython.double, weight=cython.double, draw=cython.double, so_far=cython.double, index=Py_ssize_t)
cpdef weighted(weights, uniform)

@cython.locals(place=Py_ssize_t)
cpdef beyond(tuple path, router)

@cython.locals(top=cython.double, score=cython.double)
cpdef inverse_powers(list pairs, double alpha, double beta)
