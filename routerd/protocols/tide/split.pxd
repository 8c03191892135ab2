cimport cython
from libc cimport math

from routerd.api cimport Port
from routerd.protocols.tide.path cimport Path, Visited
from routerd.protocols.tide.port_price cimport PortPrice
from routerd.protocols.tide.twins cimport Twins

cdef double inf, LAST_RESORT, _STEP, _PATIENCE, _MOST_HASTE, _LIGHT_LOAD_HASTE, _STEEPEST, _LEAST_CURVATURE, _TIE, _LIVE
cdef double _EXCESS_PRICE, _EXCESS_PACKETS, _EXCESS_KEPT, _AT_ONCE, _SPACING, _SPACING_FOR_ORDER, _NOISE, _SPARED
cdef double _FREE_TURNS, _DAMPING, _TURNS_KEPT, _MINOR, _IDLE_ENOUGH
cdef long long _MOST_STEPS, _HEAVY, _PACKETS_TO_REPRICE, _BEATS_TO_REPRICE
cdef Path _NO_PATH


@cython.final
cdef class Way:
    cdef public object peer
    cdef public Port port
    cdef public PortPrice own
    cdef public Path path
    cdef public bint is_dear
    cdef public double base, byte_price, curvature, directness, excess, excess_price, price, share, slope
    cdef public double full_price, near, noise, spacing, steepness, transmission, usual
    cdef public long long beaten

    @cython.locals(transmission=cython.double)
    cpdef reprice(self, double price, double near, double far, double slope, double size)


@cython.final
cdef class Split:
    cdef public object saved_shares
    cdef public list ways
    cdef public long long beat, map_version
    cdef long long _packets
    cdef double _size, _turns
    cdef bint _are_equal

    cpdef bint is_due(self, long long beat, long long map_version) except -1
    @cython.locals(
        own=PortPrice, way=Way, rival=Way, path=Path, rank=Py_ssize_t, price=cython.double, near=cython.double, far=cython.double,
        slope=cython.double,
    )
    cpdef reprice(self, list paths, dict ports, double size, bint is_live, weigh)
    @cython.locals(way=Way)
    cdef Way _way_through(self, PortPrice own)
    @cython.locals(way=Way)
    cpdef bint drop_old_paths(self, long long beat) except -1
    @cython.locals(way=Way, best=Way)
    cpdef follow_prices(self, long long beat, bint learn)
    @cython.locals(way=Way, level=double, give=double, room=double, freed=double, is_dear=bint, is_clear=bint, may_hasten=bint)
    cdef _move_shares(self, list ways, Way best, long long steps, bint is_heavy, double breadth)
    @cython.locals(
        way=Way, best=Way, major=Way, price=double, wait=double, excess=double, lowest=double, lowest_major=double,
        to_beat=double, to_twin=double,
    )
    cpdef deal(self, double size, Visited visited, Twins twins)


@cython.locals(other=Way, place=Py_ssize_t)
cdef _rank(list ways, Way way)

cdef bint _is_full(Way way) except -1

@cython.locals(way=Way)
cdef _price_gaps(list ways, double breadth)
