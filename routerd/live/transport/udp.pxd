cimport cython

from routerd.support.event_queue cimport EventQueue
from routerd.live.transport.codec cimport Codec
from routerd.live.transport.replay_window cimport ReplayWindow
from routerd.live.transport.system_calls cimport receive_many, send_many
from routerd.router.packet cimport Carried, Packet
from routerd.world.wire cimport Wire

cdef long long NEVER
cdef Py_ssize_t _HEADER_BYTES, _DATAGRAMS_PER_READ, _FRAMES_PER_DATAGRAM, _FRAMES_PER_WAKEUP
cdef object _pack_header, _unpack_header


cdef class Udp:
    cdef public dict sockets, addresses
    cdef public long long since, busy_until
    cdef list unsent
    cdef Codec codec
    cdef object _authenticator, _replay_windows, _reassemblers
    cdef Py_ssize_t max_payload

    cpdef flush(self)
    @cython.locals(sender=_Sender, start=cython.longlong, due=cython.longlong, body=bytes)
    cpdef dict take_unsent(self)
    @cython.locals(datagrams=list)
    cdef _seal(self, _Sender sender, dict found)
    @cython.locals(frames=Py_ssize_t)
    cpdef drain(self, router, network)
    @cython.locals(content=bytes, frames=Py_ssize_t)
    cpdef Py_ssize_t take(self, router, datagram, network) except -1
    @cython.locals(due=cython.longlong, size=Py_ssize_t, wire=Wire, window=ReplayWindow, packet=Packet)
    cdef Py_ssize_t _take_frame(self, router, bytes content, Py_ssize_t start, network) except -1


cdef class _Sender:
    cdef Udp _udp
    cdef EventQueue _clock
    cdef object source, target
    cdef long long bundled, sent, last_due
    cdef bytes bundle

    cpdef send(self, due, Carried frame)
