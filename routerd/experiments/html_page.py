"""A report as one HTML file that loads nothing. Whatever is passed in is text, never markup."""

import platform
from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from importlib.metadata import version

from routerd.experiments.charts import Chart

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem } h2 { font-size: 1.15rem; margin-top: 2.2rem }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; border-block: 1.5px solid }
th { border-bottom: 1px solid; vertical-align: bottom }
th, td { padding: .25rem .7rem; text-align: left; vertical-align: top }
.number { text-align: right } td.number { white-space: nowrap }
tbody tr:nth-child(even) { background: #f5f6f8 }
figure { margin: 1.5rem 0 } img { max-width: 100%; zoom: 1.25 } figcaption { color: #57606a }
pre { background: #f5f6f8; padding: .8rem; white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px }
"""


@cache
def versions() -> str:
    packages = (f"{name} {version(name)}" for name in ("routerd", "numpy", "scipy", "msgpack"))
    return ", ".join([*packages, f"Python {platform.python_version()}"])


class Page:
    def __init__(self, title: str) -> None:
        self._parts = [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width">',
            f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>",
        ]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def code(self, text: str, folded_under: str | None = None) -> None:
        block = f"<pre>{escape(text)}</pre>"
        self._parts.append(
            f"<details><summary>{escape(folded_under)}</summary>{block}</details>" if folded_under else block
        )

    def table(self, heading: Sequence[str], rows: Iterable[Sequence[str]], left: int) -> None:
        """The first `left` columns are text, and the others numbers."""

        def row(tag: str, cells: Sequence[str]) -> str:
            kinds = ["text"] * left + ["number"] * len(cells)
            return "<tr>" + "".join(
                f'<{tag} class="{k}">{escape(c)}' for c, k in zip(cells, kinds, strict=False)
            )

        body = "\n".join(row("td", cells) for cells in rows)
        self._parts.append(f"<div><table><thead>{row('th', heading)}<tbody>\n{body}</table></div>")

    def chart(self, chart: Chart) -> None:
        source = f"data:image/svg+xml;base64,{b64encode(chart.render('svg')).decode()}"
        caption = escape(chart.caption)
        self._parts.append(
            f'<figure><img src="{source}" alt="{caption}"><figcaption>{caption}</figcaption></figure>'
        )

    def html(self) -> bytes:
        return "\n".join([*self._parts, "</html>\n"]).encode(errors="replace")
