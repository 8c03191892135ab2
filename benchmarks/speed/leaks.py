"""Whether the environments leak memory.

python -m benchmarks.speed.leaks
"""

import gc

import psutil

import routerd
from benchmarks.speed.episodes import link_weights, next_hop, scheduling, splits

EPISODES = 10_000


def main() -> None:
    triangle = routerd.build(
        routers=3,
        links=[[0, 1], [1, 2], [2, 0]],
        defaults={"link": {"rate": "1Mbps"}},
        classes={"voice": {"delay": "20ms"}},
        traffic=[{"from": 0, "to": 1, "rate": "100pps", "class": each} for each in ("voice", "best-effort")],
        events=[{"at": "0.15s", "router": 2, "for": "0.1s"}],
        duration="0.3s",
    )
    for make in (link_weights, scheduling, splits, next_hop):
        episode, marks = make(triangle), []
        for number in range(1, EPISODES + 1):
            episode()
            if number in (EPISODES // 10, EPISODES):
                gc.collect()
                memory = psutil.Process().memory_info().rss / 2**20
                marks.append(f"{memory:.1f} MiB and {len(gc.get_objects()):,} objects after {number:,}")
        print(f"{make.__name__}:", "; ".join(marks), flush=True)


if __name__ == "__main__":
    main()
