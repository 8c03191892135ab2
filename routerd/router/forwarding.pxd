cimport cython

from routerd.support.event_queue cimport EventQueue
from routerd.router.forwarding_table cimport Entry, ForwardingTable
from routerd.router.interfaces.observer cimport Observer
from routerd.router.messages.mailbox cimport Inbox
from routerd.router.packet cimport Carried, HeaderCheck, Packet
from routerd.router.port cimport Port
from routerd.router.timers cimport Timers


cdef class Accounts:
    cpdef delivered(self, Packet packet)


cdef class Router:
    cdef public object id, setup, ports, instruments, pacer, intercept, protocol, _too_far
    cdef public HeaderCheck _check_header
    cdef public Observer _observer
    cdef public Timers timers
    cdef public Inbox _inbox
    cdef public EventQueue _clock
    cdef public Accounts accounts
    cdef public dict _by_peer, _held
    cdef public frozenset own_hosts
    cdef ForwardingTable _table
    cdef Py_ssize_t _ttl
    cdef bint _watches_arrivals, _is_gateway
    cdef object __weakref__

    cpdef originate(self, Packet packet)
    cpdef bint holds(self, Packet packet) except -1
    cpdef receive(self, Carried frame, neighbour)
    @cython.locals(packet=Packet)
    cdef receive_at(self, Port inlet, Carried frame, neighbour)
    @cython.locals(port=Port)
    cpdef audit(self)
    @cython.locals(entry=Entry, port=Port)
    cdef _forward(self, Packet packet, previous, next_hop=*)
    cdef _forward_unwired(self, Packet packet, previous, next_hop)
