cimport cython


cdef class HeaderCheck:
    cpdef Py_ssize_t size(self, header) except -2


cdef class Carried:
    cdef public long long inner_size

    cpdef bint inner_mark(self) except -1


cdef class Packet(Carried):
    cdef public object inner_flow, inner_source, inner_destination, inner_traffic_class
    cdef public object inner_flow_key, inner_header, inner_id, inner_probe, inner_tally
    cdef public long long inner_born, inner_ecn, inner_lag, inner_header_size
    cdef public list inner_trail
    cdef public HeaderCheck inner_check_header

    cdef inner_init(self, flow, source, destination, long long size, traffic_class, long long born)
    cdef inner_key(self)
    cpdef _new_key(self)
    cpdef bint inner_mark(self) except -1
    @cython.locals(size=Py_ssize_t)
    cpdef set_header(self, header)


cdef class ControlFrame(Carried):
    cdef public object inner_kind, inner_code, inner_message
    cdef public bytes inner_packed
    cdef public bint inner_with_data
