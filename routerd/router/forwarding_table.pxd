cimport cython

from routerd.router.packet cimport Packet


cdef class ForwardingTable:
    cdef object _look_up
    cdef readonly dict known

    @cython.locals(hops=tuple)
    cpdef next_hop(self, Packet packet)
    cpdef choose(self, Packet packet, tuple hops)
