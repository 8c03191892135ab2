import pytest

from routerd.protocols.parts import neighbours


def forbid_giving_up(monkeypatch):
    """A compiled class cannot be patched, so a subclass takes its place."""

    class Patient(neighbours.Neighbours):
        def _give_up(self, link):
            pytest.fail("a working link was given up")

    monkeypatch.setattr(neighbours, "Neighbours", Patient)
