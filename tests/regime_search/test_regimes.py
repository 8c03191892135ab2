"""The first cases of the regime search."""

import pytest

from tests.regime_search.relations import FIRST_OF_AGENTS, FIRST_OF_DATACENTRES, RELATIONS, failures

QUICK, IN_ALL = len(RELATIONS), 240
# halo's packets that come back; a queue that grows by one packet in the whole run; links of under a microsecond
ONCE_FAILED = 22221, 23399, 100302


@pytest.mark.parametrize(
    "number",
    [
        number if number < QUICK else pytest.param(number, marks=pytest.mark.slow)
        for number in (*range(IN_ALL), *ONCE_FAILED, *range(FIRST_OF_DATACENTRES, FIRST_OF_DATACENTRES + 30))
    ],
)
def test_the_relations_hold(number):
    assert failures(number) == []


@pytest.mark.slow
@pytest.mark.onnxruntime
@pytest.mark.parametrize("number", range(FIRST_OF_AGENTS + 2, FIRST_OF_AGENTS + 5))
def test_the_graph_policy_delivers(number):
    assert failures(number) == []
