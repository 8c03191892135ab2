cimport cython

from routerd.observe.storage.csv_buffer cimport CsvBuffer
from routerd.router.interfaces.observer cimport Observer
from routerd.router.packet cimport Carried, ControlFrame, Packet

cdef long long _NOT_YET, _ROWS_AT_A_TIME


cdef class _Visit:
    cdef Carried frame
    cdef object next_hop
    cdef long long arrived, hop, left, router, size


cdef class Recorder(Observer):
    cdef object _plan, _probe, _write
    cdef list _names, _serials
    cdef set _flows, _routers
    cdef dict _flow_names, _visits
    cdef long long _start, _stop
    cdef _Visit _leaving, _newest
    cdef CsvBuffer _messages, _packets

    @cython.locals(packet=Packet)
    cpdef sent(self, long long time, router, Carried frame)
    cpdef arrived(self, long long time, router, peer, Carried frame)
    cpdef queued(self, long long time, router, peer, Carried frame)
    cpdef transmitted(self, long long time, router, peer, Carried frame)
    cpdef delivered(self, long long time, router, Packet packet)
    cpdef dropped(self, long long time, router, Carried frame, reason)
    cdef _Visit _find(self, long long router, Carried frame)
    cdef _Visit _forget(self, _Visit visit)
    cdef _file_newest(self)
    cdef _Visit _visit(self, long long time, long long router, Carried frame)
    @cython.locals(hop=cython.longlong, packet=Packet, visit=_Visit)
    cdef _Visit _open(self, long long time, long long router, Carried frame)
    cdef _let_go(self)
    cdef _close(self, _Visit visit, long long end, bytes fate)
    cdef _add_packet(self, CsvBuffer row, Packet packet, _Visit visit, long long end, bytes fate)
    cdef _add_message(self, CsvBuffer row, ControlFrame frame, _Visit visit, long long end, bytes fate)
    cdef _add_routers(self, CsvBuffer row, _Visit visit)
    cdef _add_times(self, CsvBuffer row, _Visit visit, long long end)
    cdef bytes _name(self, Py_ssize_t router)
