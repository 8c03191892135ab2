import asyncio

import pytest

from routerd.observe.routes import NamedRoute
from routerd.watch.split import follow


def route(share, *hops):
    """One hop is a next hop; more are a whole path."""
    return NamedRoute(hops[len(hops) > 1], share, {}, hops if len(hops) > 1 else ())


def split_of(tables, senders, cut=(), ttl=255):
    async def routes_of(router):
        return tables.pop(router)  # so that asking twice fails

    return asyncio.run(follow(senders, "z", routes_of, lambda *hop: hop not in cut, ttl))


def test_shares_multiply_along_next_hops_and_senders_add_up():
    tables = {"a": [route(0.5, "b"), route(0.5, "z")], "b": [route(1, "z")], "idle": []}
    split = split_of(tables, {"a": 30, "b": 10})
    assert split.links == {("a", "b"): 0.375, ("a", "z"): 0.375, ("b", "z"): 0.625}
    assert split.arriving == 1
    assert list(tables) == ["idle"]


def test_a_whole_path_overrules_the_tables_on_the_route():
    split = split_of({"a": [route(1, "a", "b", "c", "z")], "b": [route(1, "b", "z")]}, {"a": 1})
    assert split.links == {("a", "b"): 1, ("b", "c"): 1, ("c", "z"): 1}


def test_traffic_ends_at_a_cut_or_where_there_is_no_route():
    tables = {"a": [route(0.5, "a", "b", "z"), route(0.25, "c"), route(0.25, "z")], "c": []}
    split = split_of(tables, {"a": 1}, cut=[("a", "b")])
    assert split.links == {("a", "b"): 0.5, ("a", "c"): 0.25, ("a", "z"): 0.25}
    assert split.arriving == 0.25


def test_a_loop_counts_each_time_round():
    split = split_of({"a": [route(1, "b")], "b": [route(0.5, "a"), route(0.5, "z")]}, {"a": 1})
    assert (split.links["a", "b"], split.arriving) == pytest.approx((2, 1), abs=1e-5)
    assert split_of({"a": [route(1, "b")], "b": [route(1, "a")]}, {"a": 1}, ttl=10).links["a", "b"] == 5
