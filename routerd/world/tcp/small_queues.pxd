cimport cython

from routerd.support.event_queue cimport EventQueue, Target
from routerd.router.forwarding cimport Router
from routerd.router.packet cimport Packet
from routerd.router.port cimport Port

cdef long long _MOST_OF_A_CONNECTION


cdef class Share:
    cdef public object sender
    cdef public long long segments
    cdef public bint is_held
    cdef SmallQueues _queues

    cdef bint may_send(self) except -1
    cdef add(self, Packet segment)


cdef class SmallQueues(Target):
    cdef Router _router
    cdef EventQueue _clock
    cdef object _resume, _turns
    cdef list _ports
    cdef dict _waiting
    cdef long long _segments

    cdef bint admits(self, Share share) except -1
    cdef add(self, Share share, Packet segment)
    cdef on_injected(self, Packet segment)
    cpdef remove(self, Packet segment, long long time)
    @cython.locals(share=Share)
    cpdef on_event(self, freed)
    cdef _release(self, Share share)
    cpdef _departs(self, Port port, Packet packet)
    @cython.locals(port=Port)
    cdef bint _has_room(self) except -1
