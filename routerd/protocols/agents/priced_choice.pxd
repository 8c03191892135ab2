cimport cython

from routerd.api cimport Packet, Port

cdef double inf, _PACKETS_REMEMBERED


cdef class PricedChoice:
    cdef public dict _choices, _ranked, _priced, _shares, _routed
    cdef public list _prices, _slopes
    cdef public Py_ssize_t _degree
    cdef public long long _bytes, _packets
    cdef public object _id
    cdef public bint _has_received

    cpdef on_arrival(self, Packet packet, previous)
    @cython.locals(
        shares=list, routed=list, ways=list, best=Py_ssize_t, number=Py_ssize_t, idle=double, share=double,
        row=Py_ssize_t, at=Py_ssize_t, price=double, slope=double, port=Port, chosen=Port, lowest=double,
    )
    cpdef route(self, Packet packet, previous)
