from routerd.router.packet cimport Packet
from routerd.world.hosts.resequencer cimport Sequenced


cdef class Segment(Sequenced):
    cdef public long long inner_kind, inner_incarnation, inner_number, inner_echo, inner_marks
    cdef public object inner_connection, inner_duplicate
    cdef public tuple inner_blocks

    cpdef _new_key(self)
