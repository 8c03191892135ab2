cimport cython

from routerd.support.named cimport fields

cpdef tuple routers_of(tuple trail)

@cython.locals(total=cython.longlong)
cpdef double seconds_of(tuple trail) except? -1

cpdef check_outward(tuple visited, destination, sender)

@cython.locals(seen=cython.longlong, router=cython.longlong, bit=cython.longlong)
cpdef bint has_loop(tuple path) except -1

@cython.locals(place=Py_ssize_t)
cpdef Py_ssize_t place_before_last(tuple path, here) except -2

cpdef Py_ssize_t place_on_way_back(tuple path, here, sender) except -1

@cython.locals(kept=dict)
cpdef tuple without_loops(tuple trail)
