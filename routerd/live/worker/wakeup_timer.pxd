from routerd.live.transport.system_calls cimport set_timerfd


cdef class TimerfdTimer:
    cdef int _descriptor
    cdef object _moment
