"""Workers as processes. They are forked from one that has loaded everything, so each takes a few MiB."""

import gc
import os
import signal

from routerd.live.launchers.helper import taking_orders
from routerd.live.worker.factory import WorkerFactory


def main() -> None:
    with taking_orders() as (_, orders):
        orders.reply("ready", {})
        for portable in orders:
            factory = WorkerFactory(portable)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the supervisor learns of a death from the channel
            gc.freeze()  # or each child's collector would copy the shared pages
            for workers in orders:
                for number, routers, _ in workers:
                    if os.fork() == 0:
                        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                        factory.serve(number, routers)


if __name__ == "__main__":
    main()
