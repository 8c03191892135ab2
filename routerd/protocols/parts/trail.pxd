# A bit mask stays Python's own number, as a network may have more than 64 routers.
cpdef tuple trail_of(source, previous, header)
cpdef tuple unvisited(tuple routers, visited)
