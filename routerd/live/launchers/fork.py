"""Workers as processes. They are forked from one that has loaded everything, so each takes a few MiB."""

import gc
import os
import signal

from routerd.live.launchers.messages import Ready, StartWorkers, WorkerSetup
from routerd.live.launchers.process import launcher_process
from routerd.live.worker.factory import WorkerFactory


def main() -> None:
    with launcher_process() as (_, supervisor):
        supervisor.send(Ready())
        for order in supervisor:
            match order:
                case WorkerSetup():
                    factory = WorkerFactory(order)
                    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # a death shows on the worker's channel
                    gc.freeze()  # or each child's collector would copy the shared pages
                case StartWorkers():
                    for worker in order.workers:
                        if os.fork() == 0:
                            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                            factory.serve(worker.slot, worker.routers)


if __name__ == "__main__":
    main()
