"""An experiment's results as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from rahgnn.corpus.display import printable
from rahgnn.experiments.comparison import Comparison
from rahgnn.experiments.design import JD_BLEU, TABLES, Table
from rahgnn.presets import PRESETS

PLOT = "sweep.png"
_COLUMNS = {
    "word_bleu": ("BLEU by word", ".2f"),
    "bleu2": ("BLEU2", ".2f"),
    "bleu4": ("BLEU4", ".2f"),
    "chrf": ("chrF", ".1f"),
    "distinct2": ("Distinct-2", ".3f"),
    "distinct4": ("Distinct-4", ".3f"),
    "average": ("Average", ".3f"),
    "greedy": ("Greedy", ".3f"),
    "extrema": ("Extrema", ".3f"),
}


def _grid(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def _as_text(text: str) -> str:
    return re.sub(r"[\\`*_{}\[\]<>()|~&!$:@]|\.(?=\w)", r"\\\g<0>", printable(text))


def _scores(comparison: Comparison, systems: dict[str, dict[str, Any]], names: Sequence[str]) -> str:
    columns = {key: column for key, column in _COLUMNS.items() if key in comparison.systems.columns}

    def row(name: str) -> list[str]:
        found = systems[name]
        tests = comparison.p_values(name, names[-1]) if name != names[-1] else ()
        return [
            f"`{name}`",
            f"{JD_BLEU[name]:.2f}" if name in JD_BLEU else "",
            f"{found['bleu']:.2f}" + ("" if found["spread"] is None else f" ± {found['spread']:.2f}"),
            ", ".join("<0.001" if p < 0.001 else f"{p:.3f}" for p in tests),
            *(format(found[key], form) for key, (_, form) in columns.items()),
        ]

    return _grid(["System", "On JD", "BLEU", "p", *(heading for heading, _ in columns.values())], map(row, names))


def _categories(rows: pl.DataFrame, names: Sequence[str]) -> str:
    if rows.is_empty():
        return "The corpus gives none of these products a category."
    cells = {(row["category"], row["system"]): f"{row['bleu1']:.1f}, {row['bleu2']:.1f}" for row in rows.to_dicts()}
    categories = rows.select("category", "questions").unique(maintain_order=True).rows()
    lines = ([_as_text(own), f"{count:,}", *(cells[own, name] for name in names)] for own, count in categories)
    return "BLEU1, BLEU2.\n\n" + _grid(["Category", "Questions", *(f"`{name}`" for name in names)], lines)


def _sweep(points: pl.DataFrame) -> str:
    wide = points.pivot("edges", index="layers", values="bleu")
    lines = ([str(layers), *(f"{bleu:.2f}" for bleu in row)] for layers, *row in wide.rows())
    return f"![BLEU by layers and edges]({PLOT})\n\n" + _grid(["Layers, by edges kept", *wide.columns[1:]], lines)


def _cost(systems: Iterable[dict[str, Any]]) -> str:
    rows = (
        [
            f"`{found['system']}`",
            ", ".join(map(str, found["seeds"])) + f" ({found['diverged']} diverged)" * bool(found["diverged"]),
            *(f"{found[key]:,.0f}" for key in ("parameters", "steps", "seconds")),
            f"{found['coverage']:.0%}",
        ]
        for found in systems
    )
    return _grid(["System", "Seeds", "Parameters", "Steps", "Seconds to train", "Coverage"], rows)


def _sections(comparison: Comparison, sweep: pl.DataFrame | None) -> Iterator[tuple[str, str]]:
    systems = {row["system"]: row for row in comparison.systems.to_dicts() if row["system"] in PRESETS}
    tables = {key: table for key, table in TABLES.items() if table.systems and set(table.systems) <= set(systems)}
    listed = {name for key, table in tables.items() if key != "categories" for name in table.systems}
    if others := set(systems) - listed:
        names = sorted(others | ({"rahgnn-paper"} & listed), key=lambda name: (systems[name]["bleu"], name))
        tables["others"] = Table("Other systems" if listed else "Systems", tuple(names))
    for key, (title, own) in tables.items():
        by_category = key == "categories"
        yield (
            title,
            _categories(comparison.categories(list(own)), own) if by_category else _scores(comparison, systems, own),
        )
    if sweep is not None:
        yield TABLES["sweep"].title, _sweep(sweep)
    yield "Cost", _cost(systems[name] for name in PRESETS if name in systems)


def markdown(comparison: Comparison, sweep: pl.DataFrame | None, about: str) -> str:
    """Every table whose systems have all been run. `about` says on what."""
    key = (
        "Figures are means over seeds, and ± is their standard deviation. On JD is the BLEU that the papers give for "
        "their own corpus, by word; for Chinese, the other BLEU columns are by character unless they say. "
        "p is of the paired t-test, then of the paired bootstrap, against a table's last system; "
        "neither allows for the luck of a seed. Coverage is the share of questions that a system answers at all."
    )
    sections = (f"## {title}\n\n{body}" for title, body in _sections(comparison, sweep))
    return "\n\n".join(["# Experiment", about, key, *sections]) + "\n"
