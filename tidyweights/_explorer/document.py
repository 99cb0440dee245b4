"""The page as HTML, for a file or a notebook."""

import gzip
import json
import os
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

lazy from jinja2 import Environment, PackageLoader, StrictUndefined, Template
lazy from markupsafe import Markup

from tidyweights._comparison.options import ComparisonOptions
from tidyweights._explorer.content import join_names
from tidyweights._explorer.limits import truncate_text
from tidyweights._text.options import WordOptions


@dataclass(frozen=True, eq=False, repr=False)
class Explorer[FrameT]:
    """The result of `explore`. Jupyter displays it."""

    #: The result of `compare_texts`.
    table: FrameT
    #: The self-contained page.
    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to one HTML file, replacing any existing file."""
        Path(path).expanduser().write_bytes(self.html.encode())

    def __repr__(self) -> str:
        size = len(self.html.encode()) / 1e6
        return f"<Explorer of {size:.1f} MB: call .save('words.html'), and open that in a browser>"

    def _repr_html_(self) -> str:
        """Return an iframe, which isolates the page's styles and scripts from the notebook."""
        return (
            '<iframe title="Word explorer" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 760px; border: 0" srcdoc="{escape(self.html)}"></iframe>'
        )


def render_page(
    data: dict[str, Any], options: ComparisonOptions, words: WordOptions, **arguments: Any
) -> str:
    """`arguments` has the values for the methods paragraph that the options do not keep."""
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    payload = b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
    return _load_template().render(
        data=data, payload=payload, options=options, words=words, **arguments
    )


@cache
def _load_template() -> Template:
    loader = PackageLoader(__package__, "page")
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    jinja.globals["read_source"] = lambda name: Markup(loader.get_source(jinja, name)[0])
    jinja.filters |= {"join_names": join_names, "truncate_text": lambda x: truncate_text(str(x))}
    return jinja.get_template("page.html")
