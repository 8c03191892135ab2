"""From a path or a topohub key to a network. A file's format is told by its content."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from routerd.errors import InputError, suggest, unknown
from routerd.topology.importers import hub, repetita, sndlib
from routerd.topology.importers.gml import read_gml
from routerd.topology.importers.graphml import read_graphml
from routerd.topology.importers.links import router_names
from routerd.topology.importers.markup import parse_xml
from routerd.topology.importers.network import Flaw, ImportedNetwork
from routerd.topology.importers.table import read_demand_list, read_edge_list
from routerd.topology.load import MAX_FILE_BYTES

_SIGNS: list[tuple[str, Callable[[str], ImportedNetwork]]] = [
    (r"\bgraph\s{0,99}\[", read_gml),
    (r"^\?SNDlib|^[ \t]*(NODES|LINKS|DEMANDS)[ \t]*\(", sndlib.read_native),
    (r"^[ \t]*(NODES|EDGES|DEMANDS)[ \t]+[0-9]+[ \t]*$", repetita.read_repetita),
]


@contextmanager
def blaming(source: str) -> Iterator[None]:
    try:
        yield
    except Flaw as flaw:
        raise InputError(f"{source}:{flaw.line}: {flaw}" if flaw.line else f"{source}: {flaw}") from None


def read_network(source: str) -> ImportedNetwork:
    if Path(source).exists():
        network = _read_file(Path(source), read_edge_list)
    elif source in (keys := hub.keys()):
        network = hub.read_key(source)
    elif source.partition("/")[0] in {key.partition("/")[0] for key in keys}:
        raise Flaw(0, f"no such file or topohub key. {suggest(source, keys)}")
    else:
        raise Flaw(0, "no such file. Name a file, or a topohub key such as sndlib/abilene.")
    network.check()
    return network


def replace_demands(network: ImportedNetwork, path: Path) -> None:
    listed = _read_file(path, read_demand_list)
    if not listed.demands:
        raise Flaw(1, f"there is no demand in this {listed.format}.")
    if listed.format != repetita.FORMAT:
        keys = {name: key for key, name in router_names(network, []).items()}
    elif network.format == repetita.FORMAT:
        keys = {key: key for key in network.nodes}
    else:
        raise Flaw(1, "REPETITA demands count the nodes of their own .graph file. Import that one.")
    if network.demands:
        network.note("The source's own demands are replaced.")
    network.demands = []
    for demand in listed.demands:
        for name in (demand.a, demand.b):
            if name not in keys:
                raise Flaw(demand.line, unknown("router", name, keys))
        network.demands.append(demand._replace(a=keys[demand.a], b=keys[demand.b]))


def _read_file(path: Path, read_table: Callable[[str], ImportedNetwork]) -> ImportedNetwork:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Flaw(0, f"{error.strerror}. Name a file that you can read.") from None
    if len(content) > MAX_FILE_BYTES:
        raise Flaw(0, f"over the limit of {MAX_FILE_BYTES // 2**20} MiB.")
    suffix = path.suffix.lower()
    if suffix in (".xml", ".graphml") or re.match(rb"\s*<(\?xml|!|graphml|network)", content):
        root = parse_xml(content)
        if root.tag not in ("graphml", "network"):
            raise Flaw(root.line, f"<{root.tag[:60]}> begins neither GraphML nor an SNDlib network.")
        return read_graphml(root) if root.tag == "graphml" else sndlib.read_xml(root)
    if suffix in (".yaml", ".yml", ".json"):
        raise Flaw(0, f"{suffix} is no format to import. A routerd topology runs as it is.")
    try:
        text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Flaw(line, "this is not UTF-8 text. Unpack the file, or save it as UTF-8.") from None
    if control := re.search(r"[\x00-\x08\x0e-\x1f]", text):
        line = text.count("\n", 0, control.start()) + 1
        raise Flaw(line, f"{control[0]!r} is a control character. Save the file as plain UTF-8 text.")
    readers = (reader for sign, reader in _SIGNS if re.search(sign, text[:100_000], re.MULTILINE))
    return next(readers, read_gml if suffix == ".gml" else read_table)(text)
