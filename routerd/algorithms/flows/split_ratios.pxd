cimport cython

from routerd.algorithms.learning.choice cimport least

cdef double _LEAST_SHARE, inf

@cython.locals(lowest=double, total=double, share=double, cost=double, left=double)
cpdef dict shifted(shares, costs, double step, bint scaled)
