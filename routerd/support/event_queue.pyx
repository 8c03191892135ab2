# cython: boundscheck=False, overflowcheck=False, wraparound=False
"""The compiled twin of event_queue.py, which describes each method: a binary heap in a C array.

An entry names a slot of a Python list, which holds its action and argument where the garbage collector sees
them. The entries past the heap's end name the free slots.

Arrivals over links that are alike come in the order of their times. They wait in a ring beside the heap, the
lane, where adding and taking cost next to nothing. The lane owns the first slots.
"""

cimport cython
from cpython.list cimport PyList_GET_ITEM, PyList_SET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.ref cimport Py_INCREF, PyObject

cdef extern from *:
    object _take_over "(PyObject*)" (PyObject* reference)  # a cast, which Cython takes for a new reference
    void __builtin_prefetch(void* address)

NEVER = 2**62
cdef long long _NEVER = NEVER


cdef inline long long _clamped(time) except? -1:
    return time if time < NEVER else _NEVER


cdef inline bint _precedes(Entry* a, Entry* b) noexcept:
    # With no branch, as the processor could not guess it. The sum breaks a tie of the times.
    return a.time < b.time + (a.order < b.order)


cdef inline void _rise(Entry* heap, Py_ssize_t index, Entry entry) noexcept:
    while index and _precedes(&entry, &heap[(index - 1) >> 1]):
        heap[index] = heap[(index - 1) >> 1]
        index = (index - 1) >> 1
    heap[index] = entry


cdef inline Py_ssize_t _sink_gap(Entry* heap, Py_ssize_t size) noexcept:
    """From the top all the way down, since the entry that is to fill it belongs near the bottom."""
    cdef Py_ssize_t index = 0, child = 1
    while child < size:
        child += (child + 1 < size) & _precedes(&heap[child + 1], &heap[child])
        heap[index] = heap[child]
        index, child = child, 2 * child + 1
    return index


cdef inline object _swap(list held, Py_ssize_t slot, new):
    old = _take_over(PyList_GET_ITEM(held, slot))
    Py_INCREF(new)
    PyList_SET_ITEM(held, slot, new)
    return old


cdef inline void _prefetch(PyObject* item) noexcept:
    """Its first three cache lines. They need not all be its own."""
    __builtin_prefetch(item)
    __builtin_prefetch(<char*>item + 64)
    __builtin_prefetch(<char*>item + 128)


cdef class Target:
    cpdef on_event(self, argument):
        raise NotImplementedError


@cython.final
cdef class EventQueue:
    def __cinit__(self):
        self._held = [None] * (2 * LANE)

    def __dealloc__(self):
        PyMem_Free(self._heap)

    cpdef at(self, time, action, argument):
        self._push(_clamped(time), action, argument, False)

    cpdef post(self, long long time, Target target, argument):
        self._push(time, target, argument, True)

    cpdef post_arrival(self, long long time, Target target, argument):
        cdef size_t place = self._lane_end % LANE, waiting = self._lane_end - self._lane_start
        if waiting == LANE or (waiting and time < self._lane[(self._lane_end - 1) % LANE].time):
            self._push(time, target, argument, True)
        else:
            self._lane[place] = self._hold(time, 2 * place, target, argument, True)
            self._lane_end += 1

    def posted(self):
        entries = [self._heap[index] for index in range(self._size) if self._heap[index].order & 1]
        entries += [self._lane[index % LANE] for index in range(self._lane_start, self._lane_end)]
        entries.sort(key=lambda entry: (entry["time"], entry["order"]))
        return [(self._held[entry["slot"]], self._held[entry["slot"] + 1]) for entry in entries]

    cpdef run_until(self, time):
        cdef long long last = _clamped(time)
        while self._run_first(last):
            pass
        self.now = max(self.now, last)

    cpdef run_due(self, time, Py_ssize_t most):
        cdef long long last = _clamped(time)
        while most and self._run_first(last):
            most -= 1

    def run_before(self, time):
        self.run_until(time - 1)
        self.now = max(self.now, _clamped(time))

    def run_next(self, before):
        return self._run_first(_clamped(before) - 1)

    def run_up_to(self, is_wanted, before):
        cdef long long end = _clamped(before)
        cdef Entry* first = self._first()
        while first and first.time < end:
            self.now = first.time
            if is_wanted(self._held[first.slot + 1]):
                return True
            self._run_first(end)
            first = self._first()
        return False

    cpdef next_time(self):
        cdef Entry* first = self._first()
        return first.time if first else None

    @property
    def pending(self):
        return self._size + self._lane_end - self._lane_start

    def clear(self):
        self._size = self._lane_start = self._lane_end = 0
        self._held = [None] * len(self._held)

    cdef inline Entry _hold(self, long long time, Py_ssize_t slot, action, argument, bint is_posted) noexcept:
        self._order += 2  # the lowest bit tells a posted event
        _swap(self._held, slot, action)
        _swap(self._held, slot + 1, argument)
        return Entry(time, self._order | is_posted, slot)

    cdef int _push(self, long long time, action, argument, bint is_posted) except -1:
        if self._size == self._room:
            self._grow()
        _rise(self._heap, self._size, self._hold(time, self._heap[self._size].slot, action, argument, is_posted))
        self._size += 1
        return 0

    cdef int _grow(self) except -1:
        cdef Py_ssize_t index, room = 2 * self._room + 16
        self._held.extend([None] * (2 * (LANE + room) - len(self._held)))
        cdef Entry* heap = <Entry*>PyMem_Realloc(self._heap, room * sizeof(Entry))
        if not heap:
            raise MemoryError
        for index in range(self._room, room):
            heap[index].slot = 2 * (LANE + index)
        self._heap, self._room = heap, room
        return 0

    cdef inline Entry* _first(self) noexcept:
        cdef Entry* arrival = &self._lane[self._lane_start % LANE]
        if self._lane_start == self._lane_end:
            return self._heap if self._size else NULL
        return self._heap if self._size and _precedes(self._heap, arrival) else arrival

    cdef bint _run_first(self, long long last) except -1:
        """Whether there was one until `last`."""
        cdef Entry* found = self._first()
        if not found or found.time > last:
            return False
        cdef Entry first = found[0]
        if found == self._heap:
            self._size -= 1
            _rise(self._heap, _sink_gap(self._heap, self._size), self._heap[self._size])
            self._heap[self._size].slot = first.slot
        else:
            self._lane_start += 1
            # In a large network, a wire and its frame leave the cache while that is under way.
            slot = 2 * ((self._lane_start + 1) % LANE)
            _prefetch(PyList_GET_ITEM(self._held, slot))
            _prefetch(PyList_GET_ITEM(self._held, slot + 1))
        action, argument = _swap(self._held, first.slot, None), _swap(self._held, first.slot + 1, None)
        self.now = first.time
        if first.order & 1:
            (<Target>action).on_event(argument)
        else:
            action(argument)
        return True
