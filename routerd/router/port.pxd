cimport cython

from routerd.support.event_queue cimport EventQueue, Target
from routerd.router.interfaces.observer cimport Observer
from routerd.router.packet cimport Carried, ControlFrame, Packet
from routerd.router.running_counts cimport RunningCounts
from routerd.router.timers cimport Timers


cdef class Outlet(Target):
    cpdef carry(self, Carried frame, long long finish)


cdef class Port(Target):
    cdef public object inner_peer, inner_cost, inner_reverse_rate, inner_byte_limit
    cdef public object _control, _discard_as, inner_drop, _join, _leave, inner_scheduler
    cdef public long long inner_capacity, inner_frame_limit, inner_queued, _control_bytes, inner_data_bytes
    cdef public long long _byte_time, _ecn_bytes, _ecn_frames, inner_heard_at, inner_idle_at
    cdef public double inner_rate, _rounding
    cdef public bint _capacity_varies, inner_carrier, _skip, _waking
    cdef public tuple _on_departure
    cdef public EventQueue _clock
    cdef public RunningCounts _counts
    cdef public Observer _observer
    cdef public Outlet _outlet
    cdef public Timers _timers
    cdef object __weakref__

    cdef double inner_wait(self) except? -1
    cpdef on_event(self, _)
    @cython.locals(refused=Carried)
    cpdef inner_send(self, Carried frame)
    @cython.locals(refused=Carried, never_fits=cython.bint)
    cpdef _send_within_limit(self, Carried frame)
    cdef Carried _push(self, Carried frame)
    @cython.locals(limit=cython.longlong)
    cdef long long _room(self) except? -1
    cpdef inner_send_first(self, ControlFrame frame)
    cpdef _remove(self, Carried frame, reason)
    cpdef inner_addressee(self, Carried frame)
    cpdef inner_audit(self)
    cpdef _wake_when_idle(self)
    cpdef inner_send_next(self)
    @cython.locals(frame=Carried)
    cpdef Carried _take(self)
    @cython.locals(packet=Packet, message=ControlFrame, finish=cython.longlong, whole=cython.longlong)
    cpdef _transmit(self, Carried frame)
