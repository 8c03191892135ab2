cimport cython
from libc cimport math

from routerd.api cimport Port
from routerd.protocols.tide.port_price cimport PortPrice
from routerd.protocols.tide.twins cimport Twins
from routerd.protocols.tide.ways cimport Path, queueing_apart

cdef double LAST_RESORT, _STEP, _PATIENCE, _MOST_HASTE, _LIGHT_LOAD_HASTE, _STEEPEST, _LEAST_CURVATURE, _TIE, _LIVE
cdef double _EXCESS_PRICE, _EXCESS_PACKETS, _EXCESS_KEPT, _AT_ONCE, _SPACING, _SPACING_FOR_ORDER, _NOISE, _SPARED
cdef double _FREE_TURNS, _DAMPING, _TURNS_KEPT, _MINOR, _IDLE_ENOUGH
cdef long long _MOST_STEPS, _HEAVY, _PACKETS_TO_REPRICE, _BEATS_TO_REPRICE


cdef class Way:
    cdef public object peer
    cdef public Port port
    cdef public Path path
    cdef public bint is_dear
    cdef public double base, byte_price, curvature, directness, excess, excess_price, price, share, slope
    cdef public double full_price, near, noise, spacing, steepness, transmission, usual
    cdef public long long beaten

    @cython.locals(transmission=cython.double)
    cpdef reprice(self, Path path, double price, double near, double far, double slope, PortPrice own, double size)


cdef class Split:
    cdef public object saved_shares
    cdef public dict ways
    cdef public long long beat, map_version
    cdef long long _packets
    cdef double _size, _turns
    cdef bint _are_equal

    cpdef bint is_due(self, long long beat, long long map_version) except -1
    @cython.locals(
        own=PortPrice, way=Way, path=Path, rank=Py_ssize_t, price=cython.double, near=cython.double, far=cython.double,
        slope=cython.double,
    )
    cpdef reprice(self, dict paths, dict ports, double size, bint is_live, weigh)
    @cython.locals(way=Way, best=Way)
    cpdef follow_prices(self, long long beat, bint learn)
    @cython.locals(way=Way, level=cython.double, give=cython.double, room=cython.double, freed=cython.double)
    cdef _move_shares(self, list ways, Way best, long long steps, bint is_heavy, double breadth)
    @cython.locals(way=Way, best=Way, major=Way, price=cython.double, wait=cython.double, excess=cython.double)
    cpdef deal(self, double size, visited, Twins twins, source)


cdef bint _is_full(Way way) except -1

@cython.locals(way=Way)
cdef _price_gaps(list ways, double breadth)
