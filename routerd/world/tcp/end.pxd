cimport cython

from routerd.support.event_queue cimport EventQueue
from routerd.world.tcp.segment cimport Segment

cdef long long NEVER


cdef class TcpFlow:
    cdef public object number, acks, traffic_class, is_endless, controller, options, small_queues
    cdef public long long payload, packet_size, receive_window, min_rto, delayed_ack, goodput_until
    cdef public long long initial_rto, ecn
    cdef public bint pacing, tells_deliveries, tells_rtts


cdef class Host:
    cdef public EventQueue clock
    cdef public list outbox, timeouts
    cdef public object wake, retransmits
    cdef public dict goodput


cdef class End:
    cdef public Host _host
    cdef public TcpFlow flow
    cdef public object connection, router, peer
    cdef object _flow_key
    cdef public long long incarnation
    cdef long long _newest_born, _newest_order, _wake_at

    cdef bint is_overtaken(self, Segment arriving, long long order) except -1
    cpdef on_wake(self)
    cdef _on_timer(self, long long now)
    cdef _wake_by(self, long long time)
    @cython.locals(segment=Segment)
    cdef Segment _segment(self, flow, long long kind, long long number, long long size)
