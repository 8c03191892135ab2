cimport cython
from libc cimport math

cdef double inf


@cython.locals(best=object, lowest=cython.double, value=cython.double)
cpdef least(values)

@cython.locals(total=cython.double, weight=cython.double, draw=cython.double, so_far=cython.double, index=Py_ssize_t)
cpdef weighted(weights, uniform)

@cython.locals(place=Py_ssize_t)
cpdef tuple beyond(tuple path, router)

@cython.locals(place=Py_ssize_t)
cpdef following(tuple path, router)

@cython.locals(top=cython.double, score=cython.double)
cpdef list exponentials(scores)
