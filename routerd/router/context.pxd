cimport cython

from routerd.support.event_queue cimport EventQueue
from routerd.router.messages.mailbox cimport Mailbox
from routerd.router.packet cimport ControlFrame
from routerd.router.port cimport Port
from routerd.router.timers cimport Timers


cdef class Context:
    cdef public object id, network_size, mtu, most_links, hosts, delay_targets, classes, ports, restarted, random
    cdef public object name, role, gateways, links_come_and_go, is_live, _router, _observer, _pacer
    cdef public Timers _timers
    cdef public EventQueue inner_clock
    cdef public Mailbox _mailbox
    cdef long long _booted, _instant, _timers_in_instant
    cdef dict __dict__
    cdef object __weakref__

    cpdef after(self, delay, action)
    cdef double inner_now(self) except? -1
    cdef double inner_forward_wait(self) except? -1
    cpdef ControlFrame _encode(self, message)
    @cython.locals(port=Port)
    cdef _send_on_link(self, neighbour, message, bint with_data)
