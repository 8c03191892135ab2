cimport cython

from routerd.router.packet cimport Packet
from routerd.router.port cimport Port


cdef class Entry:
    cdef tuple hops
    cdef Port port


cdef class ForwardingTable:
    cdef object _look_up
    cdef list _listed
    cdef dict _others

    cpdef next_hop(self, Packet packet)
    cpdef choose(self, Packet packet, tuple hops)
    cdef inner_pick(self, Packet packet, Entry entry)
    @cython.locals(entry=Entry)
    cdef Entry inner_entry(self, Py_ssize_t destination)
    cdef Entry _add(self, Py_ssize_t destination)


cdef class OneWay(ForwardingTable):
    cdef Entry _only

    cdef Entry inner_entry(self, Py_ssize_t destination)
