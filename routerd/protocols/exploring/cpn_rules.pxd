cimport cython

from routerd.algorithms.learning.random_neural_network cimport Chooser
from routerd.api cimport Packet
from routerd.protocols.exploring.trails cimport (
    check_outward, has_loop, place_before_last, place_on_way_back, routers_of, seconds_of, without_loops,
)
from routerd.protocols.parts.budget cimport Budget
from routerd.protocols.parts.delay_learner cimport DelayLearner
from routerd.router.messages.sizing cimport microseconds
from routerd.support.named cimport fields, named

cdef double FAST, inf, _SHORTEST, _SHORT_DELAY


cdef class Flow:
    cdef public tuple path
    cdef public double delay, trusted_until
    cdef double next_probe
    cdef bint searching
    cdef list held


cdef class _Overheard:
    cdef tuple path
    cdef double delay, fresh_until


cdef class CpnRules(DelayLearner):
    cdef public dict _neurons, _choosers, _flows, _loaded
    cdef dict _overheard
    cdef object _uniform, _random_bits
    cdef Budget _exploring, _answers
    cdef double _usual_hops
    cdef Py_ssize_t _most_steps

    @cython.locals(path=tuple, elapsed=double)
    cpdef route(self, Packet packet, previous)
    @cython.locals(flow=Flow, known=_Overheard, now=double)
    cdef tuple _path_for(self, Packet packet)
    cdef bint _keeps_saved_path(self, destination, Flow flow) except -1
    @cython.locals(usual=double, most=double, delay=double, slowness=double)
    cdef double _timer(self, name, double hops) except? -1
    cdef _search(self, destination, Flow flow)
    cpdef _search_if_silent(self, destination, Flow flow, double deadline)
    cpdef _search_again(self, destination, Flow flow)
    cpdef _limit_wait(self, Flow flow, packet, double waited)
    @cython.locals(known=_Overheard, wait=double)
    cdef _send_smart(self, destination, tuple trail, tuple visited)
    @cython.locals(highest=double)
    cdef _most_excited(self, Chooser chooser, list peers)
    @cython.locals(last=Py_ssize_t, other=Py_ssize_t)
    cdef _shuffle(self, list peers)
    @cython.locals(known=_Overheard, flow=Flow, now=double, time=double, hops=Py_ssize_t)
    cdef _overhear(self, tuple way, tuple steps)
    @cython.locals(trail=tuple, direct=tuple)
    cpdef _on_smart_packet(self, neighbour, smart)
    @cython.locals(trail=tuple, path=tuple)
    cpdef _on_smart_ack(self, neighbour, ack)
    @cython.locals(delay=double)
    cpdef _on_dumb_ack(self, neighbour, ack)
    @cython.locals(chooser=Chooser)
    cdef _train(self, destination, neighbour, double delay)
    cdef _pass_back(self, ack, tuple path, Py_ssize_t place, double delay)
    @cython.locals(flow=Flow, now=double)
    cpdef _consider(self, tuple path, double delay)


@cython.locals(place=Py_ssize_t)
cdef bint _leads_along(tuple path, tuple way, Py_ssize_t hops) except -1
