cimport cython
from libc cimport math

from routerd.algorithms.flows.dealing cimport Dealer, Split
from routerd.algorithms.flows.split_ratios cimport shifted
from routerd.algorithms.learning.choice cimport least
from routerd.api cimport Context, Packet, Port
from routerd.protocols.linkstate.halo.link_costs cimport LinkCosts
from routerd.protocols.linkstate.halo.onward cimport towards
from routerd.protocols.parts.hellos cimport Neighbours

cdef double FAST, _USUAL_SIZE, _SHORTEST_PERIOD, _LONGEST_TICK, _FULL, _BUSY, _TIE
cdef long long _TRANSMISSIONS_IN_A_PERIOD, _IDLE_PERIODS, _REPEAT_PERIODS


cdef class HaloRules:
    cdef public Context router
    cdef public object options, map, _detour, _lost
    cdef public Neighbours neighbours
    cdef public LinkCosts _costs
    cdef public Dealer _dealer
    cdef public dict _shares, _use, _splits, _onward
    cdef object _gateways
    cdef dict _ports, _offered, _used_in, _told
    cdef double _size, _stepped_at
    cdef long long _periods

    @cython.locals(split=Split)
    cpdef route(self, Packet packet, previous)
    cpdef dict _ways(self, destination)
    @cython.locals(fastest=double, longest=double, port=Port, delay=double)
    cdef double _period(self) except? -1
    @cython.locals(elapsed=double)
    cpdef _tick(self)
    cdef _measure(self, double elapsed)
    @cython.locals(cost=double, told=double)
    cdef bint _is_news(self, dict queueing) except -1
    @cython.locals(delay=double)
    cdef bint _delay_is_news(self, peer, double told_microseconds) except -1
    @cython.locals(use=double, transmission=double)
    cpdef double _queueing(self, peer) except? -1
    @cython.locals(split=Split, used_in=cython.longlong, plain=bint, branches=dict)
    cdef _step(self)
