from routerd.router.packet cimport Packet


cdef class Charging:
    cdef public long long _sent, _ended
    cdef public double _of_endless
    cdef public object _charge, _drop_charge, _tally
    cdef public dict _endless
    cdef public bint _lists_deliveries

    cpdef delivered(self, long long time, router, Packet packet)
