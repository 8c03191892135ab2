cimport cython
from libc cimport math

from routerd.api cimport Port
from routerd.router.messages.sizing cimport microseconds

cdef double _STEEPEST_RISE, _DROPS_AT_THE_MARGIN, _LEAST_USE, _MOST_OVERFLOW, _LOSS_SECONDS, _LOSS_TRANSMISSIONS
cdef double _FOLLOWERS, _DOUBT, _LATEST_USE, _CLEAR_CHANGE, _SHORTEST_MEMORY, _QUICKER_FOR_TCP


cpdef double wait_at_price(double price, double transmission) except? -1


@cython.final
cdef class PortPrice:
    cdef public Port port
    cdef public double fixed, link_price, loss_price, lost_packet, mean_wait, overflow, slope, urgency, usual_wait
    cdef public double recent_use, surcharge, transmission
    cdef public long long drops
    cdef double _altruism, _mean_drops, _mean_packets, _mean_urgency, _offered
    cdef double _delay, _rate, _waited, _sending, _found, _mean_found, _mean_use, _memory
    cdef long long _packets, _tcp_packets

    @cython.locals(rate=double, wait=double)
    cpdef count(self, double size, bint is_tcp)
    @cython.locals(at_random=double, doubt=double, area=double)
    cpdef learn(self, double elapsed, double memory)
    cdef double _step(self, double elapsed, double memory) except? -1
    cpdef double link_time(self, double size) except? -1
    @cython.locals(port=Port, transmission=double, lost=double, full=double, followers=double)
    cpdef reprice(self, double size, delay, double loss, double longest_way)
