cimport cython

from routerd.router.forwarding_table cimport ForwardingTable
from routerd.router.packet cimport Packet


cdef class EqualCosts(ForwardingTable):
    cdef object _dealer, _protocol, _salt, _uniform
    cdef str _split
    cdef bint _draws
    cdef dict _hashes, _splits

    @cython.locals(draw=cython.double, number=cython.ulonglong, place=Py_ssize_t)
    cpdef choose(self, Packet packet, tuple hops)
