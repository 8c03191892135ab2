cimport cython

from routerd.api cimport Context
from routerd.protocols.tide.path cimport Path, Visited
from routerd.protocols.tide.port_price cimport PortPrice
from routerd.protocols.tide.ways cimport Ways

cdef double inf, LAST_RESORT, _OVERTAKING, _LONGEST_WAIT, _BUSY, _TIE
cdef long long _SEGMENTS_TO_LAST


cdef class Connection:
    cdef double cleared, delay, in_flight, regret, seen
    cdef object hop
    cdef long long segments

    cdef bint has_lasted(self) except -1


cdef class Flowlets:
    cdef Context _router
    cdef dict _ports, _connections

    cdef Connection connection(self, flow)
    @cython.locals(
        own=PortPrice, path=Path, now=double, lowest=double, latest=double, beyond=double,
        link_time=double, wait=double, waits=double, idle=double, price=double, arrived=double, delay=double,
        in_flight=double, lowest_without_order=double, early=double,
    )
    cdef steer(self, Connection connection, double size, destination, Visited visited, Ways ways, list free)
    @cython.locals(connection=Connection, now=double)
    cdef forget_idle(self)
