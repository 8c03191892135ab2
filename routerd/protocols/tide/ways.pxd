cimport cython

from routerd.protocols.tide.path cimport Path, Steps

cdef Py_ssize_t _NONE, _MOST_SEARCHES, _FEW_DESTINATIONS
cdef double inf
cdef object _ZERO, _WHOLE_ZERO


cdef class Quote:
    cdef readonly Py_ssize_t origin, peer
    cdef readonly double loss, queueing


@cython.final
cdef class _Links:
    cdef Py_ssize_t routers
    cdef int[::1] first, peers
    cdef double[::1] rates, delays, surcharges

    @cython.locals(link=Py_ssize_t)
    cdef Py_ssize_t between(self, Py_ssize_t origin, Py_ssize_t peer) except -2


@cython.final
cdef class _Frontier:
    cdef double[::1] _bounds
    cdef int[::1] _routers
    cdef Py_ssize_t size

    cdef void push(self, double bound, Py_ssize_t router) except *
    @cython.locals(first=Py_ssize_t, hole=Py_ssize_t, child=Py_ssize_t)
    cdef Py_ssize_t pop(self) except -1
    @cython.locals(parent=Py_ssize_t)
    cdef void _rise(self, Py_ssize_t hole, double bound, Py_ssize_t router) except *


@cython.final
cdef class _Search:
    cdef Steps steps
    cdef _Links _links
    cdef _Frontier _frontier
    cdef Py_ssize_t _roots, _target, _tree
    cdef double _bits
    cdef double[::1] _prices, _queueing, _delays, _bit_times

    @cython.locals(quote=Quote, link=Py_ssize_t, links=_Links)
    cdef _price(self, list quotes, double toll)
    cdef aim(self, Py_ssize_t target, delays, bit_times)
    @cython.locals(router=Py_ssize_t)
    cdef grow(self, Py_ssize_t tree, Py_ssize_t root, list avoid)
    @cython.locals(row=Py_ssize_t, link=Py_ssize_t, peer=Py_ssize_t, bound=double, rival=double)
    cdef _extend(self, Py_ssize_t router)
    cdef Py_ssize_t _row(self, Py_ssize_t router) noexcept


cdef class Ways:
    cdef object _here, _map
    cdef _Links _links
    cdef Steps _trees
    cdef list _avoid, _neighbours, _quotes
    cdef dict _found
    cdef readonly double size, toll
    cdef Py_ssize_t _searches, _until_trees

    @cython.locals(paths=list, row=Py_ssize_t, path=Path)
    cpdef list to(self, destination)
    cpdef shrink(self)
    @cython.locals(search=_Search, tree=Py_ssize_t)
    cdef Steps _trees_with(self, destination)
