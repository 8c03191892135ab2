# How compiled protocols see packets, ports and contexts. api.py itself is not compiled.
#
# These are the very classes of `routerd.router`. A name that is listed here is read with no look-up, and any other
# as in Python.

cimport routerd.router.context as context
cimport routerd.router.packet as packet
cimport routerd.router.port as port


cdef extern from *:
    ctypedef class routerd.api.Packet [object PyObject, check_size ignore]:
        @property
        cdef inline source(self): return (<packet.Packet>self).inner_source
        @property
        cdef inline destination(self): return (<packet.Packet>self).inner_destination
        @property
        cdef inline header(self): return (<packet.Packet>self).inner_header
        @property
        cdef inline long long size(self) except? -1: return (<packet.Packet>self).inner_size

    ctypedef class routerd.api.Port [object PyObject, check_size ignore]:
        @property
        cdef inline peer(self): return (<port.Port>self).inner_peer
        @property
        cdef inline double rate(self) except? -1: return (<port.Port>self).inner_rate
        @property
        cdef inline reverse_rate(self): return (<port.Port>self).inner_reverse_rate
        @property
        cdef inline bint carrier(self) except -1: return (<port.Port>self).inner_carrier
        @property
        cdef inline long long queued(self) except? -1: return (<port.Port>self).inner_queued
        @property
        cdef inline long long capacity(self) except? -1: return (<port.Port>self).inner_capacity
        @property
        cdef inline double wait(self) except? -1: return (<port.Port>self).inner_wait()

    ctypedef class routerd.api.Context [object PyObject, check_size ignore]:
        @property
        cdef inline hosts(self): return (<context.Context>self).hosts
        @property
        cdef inline double now(self) except? -1: return (<context.Context>self).inner_now()
        @property
        cdef inline double forward_wait(self) except? -1: return (<context.Context>self).inner_forward_wait()
