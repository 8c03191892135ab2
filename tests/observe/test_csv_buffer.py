"""A recording's cells are written by hand, and must be those of Python's `csv`."""

import csv
import gzip

import pytest

import routerd
from routerd.observe.storage.csv_buffer import cell
from routerd.observe.storage.csv_text import csv_text


@pytest.mark.parametrize("text", ["", "plain", "a,b", 'a "b"', "a\nb", " é "])
def test_a_text_is_quoted_if_it_must_be(text):
    assert cell(text).decode() + ",\n" == csv_text([(text, "")])


@pytest.mark.parametrize("rate", ["9.6kbps", "7Mbps", "400Gbps"])
def test_a_wait_is_written_as_its_float(tmp_path, rate):
    flow = {"from": 0, "to": 1, "transport": "reno", "bytes": "9kB"}
    link = {"between": [0, 1], "rate": rate}
    routerd.simulate(
        routerd.build(protocol="static", routers=2, links=[link], traffic=[flow], warmup="0s", duration="1s"),
        tmp_path,
        "packets",
    )
    with gzip.open(tmp_path / "packets.csv.gz", "rt") as file:
        rows = [row for row in csv.DictReader(file) if row["left_s"]]
    waits = [int(row["left_s"].replace(".", "")) - int(row["arrived_s"].replace(".", "")) for row in rows]
    assert any(waits)
    assert [row["wait_ms"] for row in rows] == [repr(wait / 1e6) for wait in waits]
