cpdef named(type shape, values)
cpdef tuple fields(message)
