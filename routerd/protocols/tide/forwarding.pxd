cimport cython

from routerd.api cimport Context, Packet
from routerd.protocols.tide.beats cimport Beats
from routerd.protocols.tide.link_loss cimport LinkLoss
from routerd.protocols.tide.price_gossip cimport PriceGossip
from routerd.protocols.tide.flowlets cimport Connection, Flowlets
from routerd.protocols.tide.path cimport Path, Visited
from routerd.protocols.tide.port_price cimport PortPrice
from routerd.protocols.tide.split cimport Split, Way
from routerd.protocols.tide.twins cimport Twins
from routerd.protocols.tide.ways cimport Ways

cdef long long _BEATS_BETWEEN_TREES, _PACKETS_FOR_A_BEAT, _HOPS_SHOWN
cdef double _PACKETS_FOR_A_SIZE, _EQUAL, TOLERANCE


@cython.final
cdef class LastHops:
    cdef int[50] _ring
    cdef long long _count

    cdef add(self, int hop)


cdef class Forwarding:
    cdef public Context router
    cdef public object options, neighbours, map, _price_map
    cdef public Twins _twins
    cdef public Beats _beats
    cdef public PriceGossip _gossip
    cdef public LinkLoss _loss
    cdef public dict _port_prices, _splits, _chosen
    cdef set _with_paths
    cdef Visited _visited
    cdef public double _size, _forward_wait, _longest_way
    cdef public long long _beat, _map_version
    cdef object _advertise_soon, _gateways, _deadlines
    cdef dict _timed
    cdef Flowlets _flowlets
    cdef bint _follows_links
    cdef long long _packets

    cpdef on_arrival(self, Packet packet, previous)
    @cython.locals(
        behind=tuple, size=double, is_tcp=bint, connection=Connection, equal=Split, free=list, way=Way, visited=Visited,
        last=LastHops,
    )
    cpdef route(self, Packet packet, previous)
    cdef _count(self, PortPrice own, double size, bint is_tcp)
    @cython.locals(split=Split)
    cdef Split _split(self, destination, timed)
    @cython.locals(split=Split, ways=Ways, own=PortPrice, path=Path)
    cdef Split _equal_ways(self, destination)
    cdef _reprice(self, Split split, list paths, weigh)
    @cython.locals(split=Split)
    cdef _prices(self)
    @cython.locals(own=PortPrice)
    cpdef _price_own_links(self)
    @cython.locals(own=PortPrice, memory=double)
    cpdef _on_beat(self, double elapsed, bint ends_round)
    cdef _end_round(self)
    @cython.locals(least=double, rate=double, delay=double, told=double, change=double)
    cpdef _advertise_changed_links(self)
