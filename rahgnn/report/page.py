"""Fills the templates."""

import base64
import hashlib
import re
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rahgnn.answer_table import Status
from rahgnn.report.axis import Axis
from rahgnn.report.entries import Entry
from rahgnn.store import Store
from rahgnn.store.answers import status_counts

_NIGHTS, _CATEGORIES = 7, 8
_HAN = re.compile(r"[\u3400-\u9fff]")


def render(store: Store, rows: pl.DataFrame, entries: list[Entry], *, synthetic: bool) -> str:
    """`rows` are as `take_stock` gives them."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"Axis": Axis, "STATUSES": [status.value for status in Status]}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": asdict}
    templates.filters |= {
        "number": "{:,}".format,
        "percent": _percent,
        "duration": _duration,
        "moment": lambda when: f"{datetime.fromisoformat(str(when)):%Y-%m-%d %H:%M} UTC",
        "language": lambda text: "zh-Hans" if _HAN.search(text or "") else "",
        "digest": lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(),
    }
    own = files(__package__) / "templates"
    return templates.get_template("page.html").render(
        style=Markup((own / "page.css").read_text("utf-8")),
        script=Markup((own / "page.js").read_text("utf-8")),
        store=str(store.location),
        synthetic=synthetic,
        now=datetime.now(UTC),
        total=len(rows),
        statuses=status_counts(rows),
        reasons=rows.drop_nulls("reason").group_by("reason", "status").len().sort("len", "reason").reverse().rows(),
        categories=_by_category(rows),
        nights=store.last_runs(_NIGHTS, "backfill"),
        card=store.models.current(),
        cards=store.models.cards(),
        entries=entries,
    )


def _by_category(rows: pl.DataFrame) -> list[tuple[Any, dict[str, int]]]:
    """The largest categories, then under None all other rows. Nothing if no product has a category."""
    sizes = rows.drop_nulls("category").group_by("category").len()
    largest = sizes.sort("len", "category", descending=[True, False])["category"].head(_CATEGORIES)
    others = rows.filter(~pl.col("category").is_in(largest.implode()).fill_null(False))
    parts = [*((name, rows.filter(category=name)) for name in largest), (None, others)]
    return [(name, status_counts(part)) for name, part in parts if len(part) and len(largest)]


def _percent(share: float) -> str:
    """Never 0% for some, or 100% for nearly all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _duration(seconds: float) -> str:
    unit, name = (3600, "h") if seconds >= 5400 else (60, "min") if seconds >= 90 else (1, "s")
    return f"{seconds / unit:.1f} {name}"
