# Costs that are returned, and bit masks, stay Python's own numbers: whole costs remain whole, and nothing overflows.
cimport cython

cdef double inf
cdef object heappop, heappush

@cython.locals(units=double, whole=double)
cdef double _rounded(double total) except? -1

@cython.locals(total=object, distance=dict, first_hops=dict, frontier=list, inherited=tuple)
cpdef tuple shortest_paths(graph, source)

@cython.locals(tree=dict, nearest=dict, frontier=list)
cpdef dict shortest_tree(graph, root, avoid)

@cython.locals(hops=list, order=list, peers=list)
cpdef list hop_counts(list neighbours, source)

@cython.locals(total=object, place=Py_ssize_t)
cpdef path_cost(graph, path)


cdef class _Node:
    cdef object number
    cdef Py_ssize_t place
    cdef long long closed_in
    cdef public list arcs


cdef class _Arc:
    cdef _Node peer
    cdef double cost


cdef class _Stub:
    cdef _Stub before
    cdef _Node end
    cdef Py_ssize_t links
    cdef double cost, bound


cdef bint _goes_before(_Stub stub, _Stub other) except -1
cdef tuple _nodes_of(_Stub stub)


cdef class PathFinder:
    cdef object _graph, _reverse
    cdef dict _nodes, _remaining
    cdef long long _searches

    @cython.locals(path=tuple, other=tuple, spur=Py_ssize_t, branched_at=Py_ssize_t)
    cpdef list k_shortest(self, source, target, k, avoid=*)
    @cython.locals(node=_Node, arc=_Arc, stub=_Stub, longer=_Stub, remaining=list, rest=double)
    cdef tuple _cheapest(self, _Node source, _Node target, tuple closed, list barred_first_hops)
