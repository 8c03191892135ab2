cimport cython

from routerd.api cimport Packet, Port

cdef double inf, _PACKETS_REMEMBERED


cdef class Destination:
    cdef public list prices, routed, shares, slopes


cdef class PricedChoice:
    cdef public dict _choices
    cdef public long long _bytes, _packets
    cdef public object _id
    cdef public bint _has_received

    cpdef on_arrival(self, Packet packet, previous)
    @cython.locals(
        destination=Destination, ways=list, best=Py_ssize_t, number=Py_ssize_t, idle=double, share=double,
        price=double, slope=double, port=Port, chosen=Port, lowest=double,
    )
    cpdef route(self, Packet packet, previous)
