"""The compiled twin of named.py."""

from cpython.object cimport PyObject, PyTypeObject
from cpython.type cimport PyType_IsSubtype


cpdef named(type shape, values):
    if not PyType_IsSubtype(shape, tuple):
        raise TypeError(f"{shape.__name__} is no tuple")
    arguments = (values,)
    return (<PyTypeObject*>tuple).tp_new(shape, <PyObject*>arguments, NULL)


cpdef tuple fields(message):
    if not isinstance(message, tuple):
        raise TypeError(f"a {type(message).__name__} is no tuple")
    return <tuple>message
