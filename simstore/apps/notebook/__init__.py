"""HTML for Jupyter: a store, a model, an evaluation and a word map.

Results stay plain Arrow tables, which cannot be given a `_repr_html_`, so an IPython formatter draws them.
"""

import sys
from functools import cache
from typing import Any

from simstore.types import ArrowTable


def register_table_formatter() -> None:
    """In IPython, display evaluations and word maps as HTML. Other Arrow tables are not affected."""
    if (ipython := sys.modules.get("IPython")) and (shell := ipython.get_ipython()):
        _register_once(shell.display_formatter.formatters["text/html"])


@cache
def _register_once(formatter: Any) -> None:
    import pyarrow as pa

    def format_table(table: ArrowTable) -> Any:
        from simstore.apps.notebook.views import render_table

        return render_table(table) or (previous_function and previous_function(table))

    previous_function = formatter.for_type(pa.Table, format_table)
