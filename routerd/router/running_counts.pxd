cdef class RunningCounts:
    cdef public long long data_bytes, header_bytes, message_bytes, queue_time
    cdef long long _queue_changed_at, _of_kind
    cdef dict _messages
    cdef object _kind
    cdef public object taken_bytes, taken_data_bytes, taken_queue_time  # they grow without bound

    cdef count_message(self, kind)
    cdef _end_run(self)
    cpdef queue_changes(self, long long now, long long queued)
    cpdef tuple totals(self, long long now, long long queued)
