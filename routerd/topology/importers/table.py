"""Rows that begin with two routers: edge lists and demand lists, typed by hand or saved from a spreadsheet."""

import ast
import csv
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from routerd.topology.importers.attributes import edge_values, meaning
from routerd.topology.importers.network import Demand, Edge, Flaw, ImportedNetwork, Node, is_number, number
from routerd.units import BIT_RATE, SHARE, TIME

_FIRST_END = re.compile(r"(source|src|from|origin|start|tail)(node|router)?(id)?|(node|router|end)[1a]")
_SECOND_END = re.compile(
    r"(target|dst|dest|destination|to|end|head)(node|router)?(id)?|(node|router|end)[2b]"
)
_AMOUNTS = ("demand", "value", "amount", "volume", "traffic", "weight", "rate", "bw")
_SEPARATORS = "\t;,|"
_LINES_BEFORE_HEADER = 20


class Row(NamedTuple):
    line: int
    a: str
    b: str
    named: dict[str, str]
    unnamed: list[str]


def read_edge_list(text: str) -> ImportedNetwork:
    network = ImportedNetwork("edge list")
    for row in _rows(text, network):
        for name in (row.a, row.b):
            if name not in network.nodes:
                network.add_node(name, Node(name, line=row.line))
        named = dict(row.named)
        for cell in row.unnamed:
            if (key := _key_by_unit(cell)) is None or key in named:
                raise Flaw(
                    row.line,
                    f"it is not clear what {cell[:60]!r} is. Give it a unit, like 10Mbps or 5ms, or begin with "
                    "a header, like `from to cost`. A name with a space needs double quotes.",
                )
            named[key] = cell
        for name in named:
            if not meaning(name):
                network.note(f"The column {name[:100]!r} is not used.")
        values = edge_values({name: (cell, row.line) for name, cell in named.items()}, network)
        network.add_edge(Edge(row.a, row.b, row.line, values=values))
    pairs = {(edge.a, edge.b) for edge in network.edges}
    if all((b, a) in pairs for a, b in pairs):  # a row for each direction, not two links side by side
        for edge in network.edges:
            edge.directed = True
    return network


def read_demand_list(text: str) -> ImportedNetwork:
    network = ImportedNetwork("demand list")
    for row in _rows(text, network):
        amounts = [cell for name, cell in row.named.items() if name.lower().startswith(_AMOUNTS)]
        amounts = amounts or [*row.named.values(), *row.unnamed]
        if len(amounts) != 1:
            raise Flaw(row.line, "a demand is two routers and one number. Name other columns in a header.")
        network.add_demand(Demand(row.a, row.b, number(amounts[0], "the demand", row.line), row.line))
    return network


def _rows(text: str, network: ImportedNetwork) -> Iterator[Row]:
    lines = [
        (line, raw)
        for line, raw in enumerate(text.split("\n"), 1)
        if raw.strip(_SEPARATORS + ' "') and raw.lstrip()[:1] not in ("", "#", "%")
    ]
    start, separator, header = _find_header(lines) or (0, _usual_separator(lines), [])
    if start > 1:
        network.note(f"The text above the header on line {lines[start - 1][0]} is skipped.")
    first, second = _ends(header) or (0, 1)
    for line, raw in lines[start:]:
        raw, named = (raw, {}) if header else _split_dictionary(raw, line)
        cells = _cells(raw, separator, line)
        if cells == header:
            continue
        if len(cells) <= max(first, second) or not (cells[first] and cells[second]):
            apart = "a space" if separator == " " else repr(separator)
            raise Flaw(line, f"two routers with {apart} between them are expected, not {raw.strip()[:60]!r}.")
        if any(cells[len(header) :]) and header:
            raise Flaw(line, "this row has more values than the header has columns. Check its separators.")
        a, b = (_name(cells[end], line, bool(header)) for end in (first, second))
        others = [(index, cell) for index, cell in enumerate(cells) if index not in (first, second) and cell]
        named |= {header[index]: cell for index, cell in others if header}
        yield Row(line, a, b, named, [cell for _, cell in others if not header])


def _name(cell: str, line: int, has_header: bool) -> str:
    """Spellings that look alike, such as with a no-break space, are one router."""
    words = unicodedata.normalize("NFC", cell).split()
    key = _key_by_unit(words[-1]) if words else None
    if not words or key == "rate" or (key == "delay" and not has_header):
        raise Flaw(
            line, f"{cell[:60]!r} stands where a router is expected. Check the columns and separators."
        )
    return " ".join(words)


def _find_header(lines: list[tuple[int, str]]) -> tuple[int, str, list[str]] | None:
    """Where the rows start, their separator, and the columns."""
    for index, (line, raw) in enumerate(lines[:_LINES_BEFORE_HEADER]):
        for separator in _SEPARATORS + " ":
            cells = []
            with suppress(Flaw):  # quotes that do not fit this separator
                cells = _cells(raw, separator, line)
            ends = _ends(cells)
            # A title such as "Links from Rio to Lima" is no header.
            if ends and (separator != " " or (abs(ends[0] - ends[1]) == 1 and not re.search("[;,|]", raw))):
                if repeated := [cell for cell in cells if cell and cells.count(cell) > 1]:
                    raise Flaw(line, f"two columns are named {repeated[0][:60]!r}. Rename one.")
                return index + 1, separator, cells
    return None


def _ends(header: list[str]) -> tuple[int, int] | None:
    names = [re.sub(r"[ _-]", "", cell.lower()) for cell in header]
    firsts = [index for index, name in enumerate(names) if _FIRST_END.fullmatch(name)]
    seconds = [index for index, name in enumerate(names) if _SECOND_END.fullmatch(name)]
    if firsts and seconds:
        return firsts[0], seconds[0]
    return (0, 1) if len(names) > 2 and (meaning(header[2]) or names[2] in _AMOUNTS) else None


def _usual_separator(lines: list[tuple[int, str]]) -> str:
    bare = [re.sub(r'"[^"]*"|\{.*|\s#.*', "", raw).strip() for _, raw in lines[:1000]]
    if all("\t" in raw for raw in bare):
        return "\t"
    return next((each for each in ";,|" if 2 * sum(each in raw for raw in bare) >= len(bare)), " ")


def _cells(raw: str, separator: str, line: int) -> list[str]:
    if separator == " ":
        raw = " ".join(raw.split())
    try:
        cells = next(csv.reader([raw.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise Flaw(line, f"this row cannot be read: {error}. Check its quotes.") from None
    if separator == " ":
        comment = next((index for index in range(2, len(cells)) if cells[index].startswith("#")), None)
        if any(cell.endswith((",", ";")) for cell in cells[:comment]):
            raise Flaw(line, "the other rows have only spaces between values. Use one kind of separator.")
        return cells[:comment]
    return [cell.strip() for cell in cells]


def _split_dictionary(raw: str, line: int) -> tuple[str, dict[str, str]]:
    """networkx's `write_edgelist` ends a row with the edge's attributes, as a Python literal."""
    before, brace, rest = raw.partition("{")
    if not (brace and rest.rstrip().endswith("}") and rest.lstrip()[0] in "'\"}"):
        return raw, {}
    try:
        return before, {str(key): str(value) for key, value in ast.literal_eval(brace + rest[:2000]).items()}
    except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError):
        raise Flaw(line, "the attributes in braces cannot be read. Write them like {'cost': 2}.") from None


def _key_by_unit(cell: str) -> str | None:
    if not cell[0].isdigit() or is_number(cell):
        return None
    for key, measure in (("rate", BIT_RATE), ("delay", TIME), ("loss", SHARE)):
        with suppress(ValueError):
            measure.parse(cell)
            return key
    return "km" if cell.endswith("km") else None
