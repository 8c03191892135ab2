from routerd.router.packet cimport Carried, Packet


cdef class Observer:
    cpdef sent(self, long long time, router, Carried frame)
    cpdef queued(self, long long time, router, peer, Carried frame)
    cpdef transmitted(self, long long time, router, peer, Carried frame)
    cpdef arrived(self, long long time, router, peer, Carried frame)
    cpdef delivered(self, long long time, router, Packet packet)
    cpdef dropped(self, long long time, router, Carried frame, reason)
