cimport cython

from routerd.protocols.policy.choices cimport Choice
from routerd.router.packet cimport Packet
from routerd.support.event_queue cimport EventQueue


cdef class Turns:
    cdef readonly dict rewards, cumulative_rewards, infos
    cdef readonly Packet packet
    cdef readonly object agent, result
    cdef readonly list outcomes
    cdef object _episodes, _reward, _simulation, _protocol, _decision
    cdef list _agents, _rewarded
    cdef dict _open
    cdef double _unit, _drop_charge
    cdef EventQueue _clock
    cdef Choice _choice

    @cython.locals(packet=Packet, choice=Choice)
    cpdef run_to_next(self)
    @cython.locals(time=double, seconds=double, charge=double)
    cpdef close(self, Packet packet, str fate)
