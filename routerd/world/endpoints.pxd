cimport cython

from routerd.support.event_queue cimport EventQueue
from routerd.router.forwarding cimport Accounts
from routerd.router.interfaces.observer cimport Observer
from routerd.router.packet cimport Packet
from routerd.world.packet_counter cimport PacketCounter


cdef class Sink:
    cdef public PacketCounter counter

    cpdef sent(self, Packet packet)
    cpdef receive(self, Packet packet)


cdef class Endpoints(Accounts):
    cdef object _flows
    cdef Observer _observer
    cdef EventQueue _clock
    cdef PacketCounter _counter
    cdef dict _by_kind, _by_flow

    @cython.locals(sink=Sink)
    cpdef sent(self, Packet packet)
    @cython.locals(sink=Sink)
    cpdef delivered(self, Packet packet)
    cdef Sink _find(self, Packet packet)
