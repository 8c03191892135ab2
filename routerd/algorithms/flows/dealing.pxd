cimport cython

cdef double inf


cdef class _Debt:
    cdef object hop
    cdef double owed, share


cdef class Split:
    cdef readonly object shares, only
    cdef list debts

    cdef replace(self, shares, list debts)


cdef class Dealer:
    cdef dict _totals

    @cython.locals(chosen=_Debt, own=_Debt, total=_Debt, most=double)
    cpdef deal(self, Split split, double size)
    @cython.locals(debt=_Debt, total=_Debt, left=double)
    cpdef change(self, Split split, shares)
    @cython.locals(total=_Debt)
    cdef _Debt _total(self, hop)


@cython.locals(debt=_Debt)
cdef double _owed_to(hop, list debts) except? -1
