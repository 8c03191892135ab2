cimport cython

cdef enum:
    LANE = 2048


ctypedef struct Entry:
    long long time
    unsigned long long order
    Py_ssize_t slot


cdef class Target:
    cpdef on_event(self, argument)


@cython.final
cdef class EventQueue:
    cdef public long long now
    cdef Entry* _heap
    cdef Py_ssize_t _size, _room
    cdef unsigned long long _order
    cdef list _held
    cdef size_t _lane_start, _lane_end
    cdef Entry[LANE] _lane

    cpdef at(self, time, action, argument)
    cpdef post(self, long long time, Target target, argument)
    cpdef post_arrival(self, long long time, Target target, argument)
    cpdef run_until(self, time)
    cpdef run_due(self, time, Py_ssize_t most)
    cpdef next_time(self)
    cdef int _push(self, long long time, action, argument, bint is_posted) except -1
    cdef int _grow(self) except -1
    cdef inline Entry _hold(self, long long time, Py_ssize_t slot, action, argument, bint is_posted) noexcept
    cdef inline Entry* _first(self) noexcept
    cdef bint _run_first(self, long long last) except -1
