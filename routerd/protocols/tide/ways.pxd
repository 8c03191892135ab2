cimport cython

from routerd.support.named cimport fields

cdef long long _NONE, _MOST_SEARCHES, _FEW_DESTINATIONS
cdef double inf
cdef object heappop, heappush, _IDLE


cpdef mask_of(source, others)


cdef class Path:
    cdef readonly Path before
    cdef readonly long long links
    cdef readonly object end, routers
    cdef readonly double price, queueing, slowest
    cdef double bound


cdef bint _goes_before(Path path, Path other) except -1
cdef tuple _rank(Path path)

@cython.locals(path=Path)
cdef Path _path_to(end, Path before, double price, double queueing, double slowest, double bound)

cpdef double queueing_apart(Path path, Path other) except? -1


cdef class _PricedLink:
    cdef object peer
    cdef double price, queueing, transmission


cdef class Ways:
    cdef object _here, _map, _links, _avoid
    cdef dict _quoted, _found, _rows, _trees
    cdef readonly double size, toll
    cdef long long _searches, _until_trees

    @cython.locals(paths=dict, tree=dict)
    cpdef dict to(self, destination)
    cpdef shrink(self)
    cdef dict _trees_with(self, destination)
    @cython.locals(
        path=Path, rival=Path, step=Path, link=_PricedLink, total=double, bound=double, bits=double,
        delay=double, bit_time=double, tree=dict, offered=dict, frontier=list, links=list,
    )
    cdef dict _search(self, root, long long target, delays, bit_times)
    @cython.locals(fixed=double, queueing=double, rate=double, delay=double, row=list, link=_PricedLink)
    cdef list _price_links(self, router)
