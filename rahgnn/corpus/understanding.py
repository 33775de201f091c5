"""Chooses the layout of each table that a file feeds."""

import re
from collections.abc import Sequence

from rahgnn.corpus.cells import as_text
from rahgnn.corpus.datasets import published_layouts
from rahgnn.corpus.formats.source import Source
from rahgnn.corpus.headers import Naming, plain
from rahgnn.corpus.layouts import Layout, Plain, Wide
from rahgnn.corpus.tables import Table
from rahgnn.corpus.tally import Log, Tally
from rahgnn.errors import UserError

_UNNAMED = re.compile(r"(unnamed)?\d*")
_NUMBERED = re.compile(r"(param|col|column|field|f|c|列|字段)\d+")
# More columns than this beside the id, or fewer rows than this to a product, and a table is taken as wide.
_LONG_COLUMNS, _LONG_ROWS = 5, 1.5


def understand(source: Source, naming: Naming, later_headers: Sequence[str] = ()) -> dict[Table, Layout]:
    """`later_headers` are keys of JSON records that the head of the file did not show."""
    headers = list(dict.fromkeys([*source.headers, *later_headers, *(key for key, _ in source.file.partitions)]))
    published = {} if naming.chosen else published_layouts(headers, source.file.location.name)
    if naming.table in published:
        return published
    try:
        if naming.table == "attributes" and (wide := _as_wide(source, naming, headers)):
            return {"attributes": wide}
        return {naming.table: Plain(tuple(naming.find_all(headers).items()))}
    except UserError as error:
        raise UserError(f"{source}: {error}") from None


def _as_wide(source: Source, naming: Naming, headers: list[str]) -> Wide | None:
    """None for a table of keys and values, even one whose headers do not say which is which."""
    product = naming.find("product_id", headers)
    if not product or {"key", "value"} & dict(naming.chosen).keys():
        return None
    if naming.find("value", headers) and naming.find("key", headers):
        return None
    partitions = dict(source.file.partitions)
    keys = [h for h in headers if h != product and h not in partitions and not _UNNAMED.fullmatch(plain(h))]
    if not keys or all(_NUMBERED.fullmatch(plain(key)) for key in keys) or "value" in map(plain, keys):
        return None
    if 2 <= len(keys) <= _LONG_COLUMNS and product in source.headers:
        for cells in source.read(source.spans()[0], [product, *keys], Log(Tally(), "attributes")):
            rows = set(zip(*(as_text(cells[h]) for h in [product, *keys] if h in cells.columns), strict=True))
            if len(rows) >= _LONG_ROWS * len({row[0] for row in rows}) > 0:
                return None
            if rows:
                break
    return Wide((("product_id", product), *((f":{key}", key) for key in keys)))
