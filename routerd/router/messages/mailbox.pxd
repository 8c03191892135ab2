cimport cython

from routerd.router.packet cimport ControlFrame
from routerd.router.messages.sizing cimport Sizer

cdef Py_ssize_t MAX_MESSAGE_BYTES, MESSAGE_OVERHEAD_BYTES


cdef class MessageKind:
    cdef public object check, code, name, shape
    cdef public tuple prefix
    cdef public Py_ssize_t code_bytes
    cdef public Sizer sizer


cdef class Inbox:
    cdef object _routers
    cdef dict _handlers
    cdef object last_message
    cdef Py_ssize_t last_size

    @cython.locals(kind=MessageKind)
    cpdef dispatch(self, neighbour, ControlFrame frame)


cdef class Mailbox:
    cdef Inbox _inbox
    cdef object _next_code
    cdef dict _kinds
    cdef MessageKind _last_kind

    @cython.locals(kind=MessageKind, frame=ControlFrame, size=Py_ssize_t)
    cpdef ControlFrame encode(self, message)
