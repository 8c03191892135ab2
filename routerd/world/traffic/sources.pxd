cimport cython

from routerd.support.event_queue cimport EventQueue, Target
from routerd.router.packet cimport Packet
from routerd.world.ingress cimport Ingress
from routerd.world.traffic.demands cimport Demands

cdef long long NEVER


cdef class Source(Target):
    cdef object _number, _class
    cdef Demands _demands
    cdef EventQueue _clock
    cdef Ingress _ingress
    cdef long long _start, _stop

    cpdef on_event(self, _)
    @cython.locals(packet=Packet)
    cdef _send(self, source, destination, size, long long time)


cdef class TransferSource(Source):
    cdef object _tcp

    cdef _send(self, source, destination, size, long long time)


cdef class EndlessSource(TransferSource):
    cdef _send(self, source, destination, size, long long time)
