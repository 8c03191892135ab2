from routerd.api import Scheduler


class ShortestFirst(Scheduler):
    """The shortest packet first. A full queue drops the longest."""

    def __init__(self, router, port, options):
        super().__init__(router, port, options)
        self.waiting = []

    def push(self, frame):
        self.waiting.append(frame)
        self.waiting.sort(key=lambda each: each.size)
        return self.waiting.pop() if len(self.waiting) > self.port.capacity else None

    def pop(self):
        return self.waiting.pop(0)

    def __iter__(self):
        return iter(self.waiting)
