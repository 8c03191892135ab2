cimport cython

from routerd.router.context cimport Context
from routerd.router.forwarding cimport Router
from routerd.router.packet cimport Carried, ControlFrame, Packet
from routerd.router.port cimport Outlet, Port


cdef class Envelope:
    cdef public Carried frame
    cdef public object neighbour, previous
    cdef public long long since, size
    cdef public bint is_recalled


cdef class Antenna(Outlet):
    cdef RadioPort _port

    cpdef carry(self, Carried frame, long long finish)


cdef class RadioPort(Port):
    cdef public object _hand_over, _report_drop, inner_route_again
    cdef public dict _envelopes
    cdef public Envelope inner_in_hand
    cdef public Carried inner_set_aside
    cdef public long long _max_wait
    cdef public bint inner_control_first

    cpdef inner_addressee(self, Carried frame)
    cpdef inner_address(self, Carried frame, neighbour, previous)
    @cython.locals(envelope=Envelope)
    cpdef _transmit(self, Carried frame)
    @cython.locals(envelope=Envelope)
    cpdef inner_begin(self, Carried frame)


cdef class RadioContext(Context):
    @cython.locals(frame=ControlFrame, port=RadioPort)
    cpdef _send_by_radio(self, neighbour, message, with_data)


cdef class RadioRouter(Router):
    cdef public RadioPort port

    cpdef check(self, neighbour)
    cdef _forward_unwired(self, Packet packet, previous, next_hop)
    @cython.locals(envelope=Envelope)
    cpdef finish(self, failure, bint has_arrived)
