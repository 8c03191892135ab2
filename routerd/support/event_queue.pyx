# cython: boundscheck=False, overflowcheck=False, wraparound=False
"""The compiled twin of event_queue.py, which describes each method: a binary heap in a C array.

An entry names a slot of a Python list, which holds its action and argument where the garbage collector sees
them. The entries past the heap's end name the free slots.
"""

from cpython.list cimport PyList_GET_ITEM, PyList_SET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.ref cimport Py_DECREF, Py_INCREF

NEVER = 2**62
cdef long long _NEVER = NEVER


cdef inline long long _clamped(time) except? -1:
    return time if time < NEVER else _NEVER


cdef inline bint _precedes(Entry* a, Entry* b) noexcept:
    # With no branch, as the processor could not guess it. The sum breaks a tie of the times.
    return a.time < b.time + (a.order < b.order)


cdef inline object _swap(list held, Py_ssize_t slot, new):
    old = <object>PyList_GET_ITEM(held, slot)
    Py_INCREF(new)
    PyList_SET_ITEM(held, slot, new)
    Py_DECREF(old)
    return old


cdef class Target:
    cpdef on_event(self, argument):
        raise NotImplementedError


cdef class EventQueue:
    def __cinit__(self):
        self._held = []

    def __dealloc__(self):
        PyMem_Free(self._heap)

    cpdef at(self, time, action, argument):
        self._push(_clamped(time), action, argument, False)

    cpdef post(self, long long time, Target target, argument):
        self._push(time, target, argument, True)

    def posted(self):
        entries = [self._heap[index] for index in range(self._size) if self._heap[index].order & 1]
        entries.sort(key=lambda entry: (entry["time"], entry["order"]))
        return [(self._held[entry["slot"]], self._held[entry["slot"] + 1]) for entry in entries]

    cpdef run_until(self, time):
        cdef long long last = _clamped(time)
        while self._size and self._heap[0].time <= last:
            self._run_first()
        self.now = max(self.now, last)

    cpdef run_due(self, time, Py_ssize_t most):
        cdef long long last = _clamped(time)
        while most and self._size and self._heap[0].time <= last:
            self._run_first()
            most -= 1

    def run_before(self, time):
        self.run_until(time - 1)
        self.now = max(self.now, _clamped(time))

    def run_next(self, before):
        if not self._size or self._heap[0].time >= _clamped(before):
            return False
        self._run_first()
        return True

    def run_up_to(self, is_wanted, before):
        cdef long long end = _clamped(before)
        while self._size and self._heap[0].time < end:
            self.now = self._heap[0].time
            if is_wanted(self._held[self._heap[0].slot + 1]):
                return True
            self._run_first()
        return False

    cpdef next_time(self):
        return self._heap[0].time if self._size else None

    @property
    def pending(self):
        return self._size

    def clear(self):
        self._size = 0
        self._held = [None] * (2 * self._room)

    cdef int _push(self, long long time, action, argument, bint is_posted) except -1:
        if self._size == self._room:
            self._grow()
        cdef Entry* heap = self._heap
        cdef Py_ssize_t index = self._size, parent
        self._order += 2  # the lowest bit tells a posted event
        cdef Entry entry = Entry(time, self._order | is_posted, heap[index].slot)
        _swap(self._held, entry.slot, action)
        _swap(self._held, entry.slot + 1, argument)
        while index:
            parent = (index - 1) >> 1
            if heap[parent].time <= time:
                break
            heap[index] = heap[parent]
            index = parent
        heap[index] = entry
        self._size += 1
        return 0

    cdef int _grow(self) except -1:
        cdef Py_ssize_t index, room = 2 * self._room + 16
        self._held.extend([None] * (2 * room - len(self._held)))
        cdef Entry* heap = <Entry*>PyMem_Realloc(self._heap, room * sizeof(Entry))
        if not heap:
            raise MemoryError
        for index in range(self._room, room):
            heap[index].slot = 2 * index
        self._heap, self._room = heap, room
        return 0

    cdef int _run_first(self) except -1:
        if not self._size:
            raise IndexError("no event is left")
        self._size -= 1
        cdef Entry* heap = self._heap
        cdef Py_ssize_t size = self._size, index = 0, child = 1
        cdef Entry first = heap[0], last = heap[size]
        # The last entry belongs near the bottom, so the gap sinks all the way, and the entry rises from there.
        while child < size:
            child += (child + 1 < size) & _precedes(&heap[child + 1], &heap[child])
            heap[index] = heap[child]
            index, child = child, 2 * child + 1
        while index and _precedes(&last, &heap[(index - 1) >> 1]):
            heap[index] = heap[(index - 1) >> 1]
            index = (index - 1) >> 1
        heap[index] = last
        heap[size].slot = first.slot
        action, argument = _swap(self._held, first.slot, None), _swap(self._held, first.slot + 1, None)
        self.now = first.time
        if first.order & 1:
            (<Target>action).on_event(argument)
        else:
            action(argument)
        return 0
