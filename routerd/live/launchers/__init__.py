"""Launchers start workers, and do nothing else.

Each is a helper process in a session of its own. It reads its settings, the run's plan and then orders for
workers from its standard input. When that closes, because the supervisor ended or was killed, it ends all that
it started.
"""

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
"""For the environment of a process that runs routers: BLAS threads would only fight each other."""
