cimport cython


@cython.locals(bucket=list, delays=dict, sums=dict)
cpdef add(total, part)
@cython.locals(delays=dict)
cpdef total_delay(counts)
