"""How far the supervisor's monotonic clock is ahead of this machine's."""

_DRIFT = 100e-6  # what two quartz clocks may gain on each other


class ClockOffset:
    """The supervisor read its clock between a query's leaving and the reply's arrival, which bounds the offset."""

    def __init__(self) -> None:
        self.estimate = 0
        self.error = 0
        self._least, self._most, self._updated = -(2**62), 2**62, 0

    def add(self, asked: int, theirs: int, answered: int) -> None:
        slack = round(_DRIFT * (answered - self._updated))
        least, most = max(self._least - slack, theirs - answered), min(self._most + slack, theirs - asked)
        if least > most:  # a clock has jumped
            least, most = theirs - answered, theirs - asked
        self._least, self._most, self._updated = least, most, answered
        if not least <= self.estimate <= most:  # on the supervisor's own machine it stays exactly 0
            self.estimate = (least + most) // 2
        self.error = max(self.estimate - least, most - self.estimate)
