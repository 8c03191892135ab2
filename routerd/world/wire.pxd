cimport cython

from routerd.support.event_queue cimport EventQueue
from routerd.router.forwarding cimport Router
from routerd.router.packet cimport Carried, Packet
from routerd.router.port cimport Outlet, Port


cdef class Wire(Outlet):
    cdef public object source, target, impairments, blocked, blocked_at, _accounts, _send
    cdef public long long delay, _last_due
    cdef Router _receiver
    cdef Port _inlet
    cdef public EventQueue clock

    @cython.locals(due=cython.longlong)
    cpdef carry(self, Carried frame, long long finish)
    cpdef expect(self, long long due, Carried frame)
    cpdef on_event(self, frame)


cdef class Delays:
    cdef long long[::1] values


cdef class MovingWire(Wire):
    cdef Delays _delays
    cdef Py_ssize_t _place
    cdef public bint follows_timetable, is_there

    cpdef carry(self, Carried frame, long long finish)
