cimport cython

from routerd.api cimport Context, Port
from routerd.router.messages.sizing cimport microseconds
from routerd.support.named cimport named

cdef double FAST, inf


cdef class _Link:
    cdef Port port
    cdef object session, heard_session, heard_number
    cdef long long number
    cdef double heard_at, dead, delay, rate_told, rate_heard
    cdef dict sent_at
    cdef bint watched


cdef class Neighbours:
    cdef readonly dict up
    cdef readonly set said_slow
    cdef Context _router
    cdef object _options, _unset, _largest_frame, _hellos, _on_change
    cdef double _slow_below
    cdef dict _links

    cpdef towards(self, destination)
    @cython.locals(link=_Link)
    cpdef double link_time(self, neighbour, double size) except? -1
    @cython.locals(link=_Link, there=double, back=double)
    cpdef double rate(self, neighbour) except? -1
    @cython.locals(link=_Link)
    cpdef assume_up(self, neighbour, there, back)
    @cython.locals(link=_Link)
    cpdef _greet_due(self)
    cdef bint _is_due(self, _Link link) except -1
    cdef double _dead(self, double rate) except? -1
    cdef double _rate_to_tell(self, Port port) except? -1
    @cython.locals(leaves=double)
    cdef _greet(self, _Link link)
    @cython.locals(link=_Link, now=double, rate=double, round_trip=double, restarted=bint, two_way=bint)
    cpdef _on_hello(self, neighbour, hello)
    cdef double _hello_time(self, _Link link) except? -1
    @cython.locals(silence=double)
    cpdef _watch(self, _Link link)
    cpdef _give_up(self, _Link link)
    cdef _set_down(self, _Link link)
