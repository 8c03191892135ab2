cimport cython
from libc cimport math

from routerd.algorithms.learning.choice cimport weighted
from routerd.algorithms.learning.trip_times cimport TripTimes, squash
from routerd.api cimport Packet, Port
from routerd.protocols.exploring.trails cimport check_outward, has_loop, place_on_way_back, routers_of, seconds_of
from routerd.protocols.parts.budget cimport Budget
from routerd.protocols.parts.delay_learner cimport DelayLearner
from routerd.router.messages.sizing cimport microseconds
from routerd.support.named cimport fields, named


cdef class AntRules(DelayLearner):
    cdef public dict _pheromone, _trips, _demand, _loaded
    cdef public object _awaited
    cdef Budget _budget
    cdef Py_ssize_t _most_steps
    cdef list _last_weights
    cdef object _uniform

    cpdef route(self, Packet packet, previous)
    cpdef TripTimes _trips_to(self, destination)
    cpdef dict _table(self, destination)
    @cython.locals(exponent=double, share=double, weights=dict)
    cpdef dict _data_weights(self, destination)
    cpdef _draw(self, dict weights)
    @cython.locals(trail=tuple)
    cpdef _on_forward_ant(self, neighbour, ant)
    @cython.locals(port=Port, total=double)
    cpdef _send_on(self, destination, tuple trail, Py_ssize_t age)
    @cython.locals(trail=tuple, path=tuple, trips=TripTimes, later=Py_ssize_t, time=double)
    cpdef _on_backward_ant(self, neighbour, ant)
    @cython.locals(table=dict, reward=double, share=double, highest=double)
    cdef _reinforce(self, destination, neighbour, double trip)


@cython.locals(floor=double, share=double)
cpdef normalise(dict table)
