cimport cython

cdef double inf


cdef class _Node:
    cdef Py_ssize_t number
    cdef double distance
    cdef bint is_waiting
    cdef list links


cdef class _Link:
    cdef _Node peer
    cdef double cost, delay, rate


cdef class CostSearch:
    cdef list _nodes

    @cython.locals(link=_Link, node=_Node)
    cpdef dict onward(self, here, double size, told)
    cdef _Node _node(self, Py_ssize_t number)
    @cython.locals(link=_Link, node=_Node, peer=Py_ssize_t, queueing=double)
    cdef _set_costs(self, double size, told)
    @cython.locals(link=_Link, node=_Node, waiting=list)
    cdef _search(self, _Node root, _Node barred)


@cython.locals(costs=list, cost=double)
cpdef dict towards(Py_ssize_t destination, dict onward)
