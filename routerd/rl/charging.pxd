from routerd.router.interfaces.observer cimport Observer
from routerd.router.packet cimport Carried, Packet


cdef class Charging(Observer):
    cdef public long long _sent, _ended
    cdef public double _charge, _drop_charge, _of_endless
    cdef public object _converged_at, _tally
    cdef public dict _endless
    cdef public bint _lists_deliveries

    cpdef sent(self, long long time, router, Carried frame)
    cpdef delivered(self, long long time, router, Packet packet)
    cpdef dropped(self, long long time, router, Carried frame, reason)
