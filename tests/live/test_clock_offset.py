"""A worker's estimate of the supervisor's clock."""

from routerd.live.worker.clock_offset import ClockOffset


def test_the_offset_of_a_drifting_clock_stays_within_its_stated_error():
    offset = ClockOffset()
    for step in range(1000):
        asked, there, back = (
            step * 500_000_000,
            50_000 + step * 7919 % 900_000,
            50_000 + step * 104_729 % 900_000,
        )
        true = 10**12 + asked // 20_000
        offset.add(asked, asked + there + true, asked + there + back)
        assert abs(offset.estimate - true) <= offset.error
    assert offset.error < 1_000_000
