"""Which systems each of the papers' tables needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from rahgnn.errors import UserError
from rahgnn.presets import PRESETS, Preset


class Table(NamedTuple):
    title: str
    systems: tuple[str, ...]
    """The others are tested against the last."""


TABLES = {
    "main": Table(
        "Against the baselines (the paper's Table 2)",
        ("bm25", "tfidf", "s2sa", "s2sar", "snet", "imcp", "qs", "rage", "paag", "rahgnn-paper"),
    ),
    "reasoning": Table("Graph reasoning (Table 3)", ("rag", "rasg", "rasig", "rahgnn-paper")),
    "texts": Table("Reviews and attributes (Table 4)", ("rahgnn-r", "rahgnn-a", "rahgnn-ra", "rahgnn-paper")),
    "critic": Table("PAAG's critic (its ablation table)", ("ragf", "ragfd", "ragfwd", "paag")),
    "categories": Table("By category (PAAG's last table)", ("s2sa", "s2sar", "paag", "rahgnn-paper")),
    "sweep": Table("Layers and edges (Figure 3)", ()),
}
# A node has at most 113 neighbours, so the paper's 1,000 and 2,000 are all of them. 2, 5 and 20 are ours.
SWEPT, LAYERS, EDGES = "rahgnn-paper", (1, 2, 3, 4), (2, 5, 10, 20, 100, 1000, 2000, None)

_ADAMW_RATE = 0.03  # over the root of the hidden size

# As published for the JD corpus, by word.
JD_BLEU = {
    **{"rahgnn-paper": 3.16, "rag": 1.79, "rasg": 2.57, "rasig": 2.87},
    **{"rahgnn-r": 2.44, "rahgnn-a": 0.27, "rahgnn-ra": 2.71},
    **{"ragf": 1.79, "ragfd": 1.86, "ragfwd": 1.94, "paag": 2.02},
    **{"s2sa": 1.62, "s2sar": 1.75, "snet": 0.96, "qs": 1.68, "rage": 1.99, "imcp": 1.56, "bm25": 0.41, "tfidf": 0.25},
}


@dataclass(frozen=True)
class Budget:
    """What every system of an experiment is given. None is the paper's."""

    max_steps: int | None = None
    hidden: int | None = None
    vocabulary: int | None = None
    adamw: bool = False
    """In place of Adagrad, which needs tens of thousands of steps."""
    patience: int | None = None

    def applied(self, preset: Preset) -> Preset:
        size, recipe = preset.architecture, replace(preset.recipe, patience=self.patience or preset.recipe.patience)
        if self.hidden:
            size = replace(size, hidden=self.hidden, embedding=self.hidden // 2, value_rank=self.hidden)
        if self.adamw and recipe.optimiser == "adagrad":
            rate = _ADAMW_RATE / size.hidden**0.5
            recipe = replace(recipe, optimiser="adamw", rate=rate, warmup_steps=20, decay_epochs=recipe.epochs)
        return Preset(replace(size, vocabulary=self.vocabulary or size.vocabulary), recipe)


@dataclass(frozen=True)
class Contender:
    name: str
    preset: Preset

    @classmethod
    def swept(cls, layers: int, edges: int | None, most_neighbours: int) -> Self:
        """A point of the sweep. One that is the same as a named system is that system, and is trained once."""
        edges = edges if edges and edges < most_neighbours else None
        paper = PRESETS[SWEPT]
        preset = replace(paper, architecture=replace(paper.architecture, layers=layers, most_edges=edges))
        same = (name for name, other in PRESETS.items() if other == preset)
        return cls(next(same, f"{SWEPT}-{layers}-layers-{edges or 'all'}-edges"), preset)


def refuse_unknown(tables: Sequence[str], models: Sequence[str]) -> None:
    for flag, given, known in (("--table", tables, TABLES), ("--model", models, PRESETS)):
        if unknown := [name for name in given if name not in known]:
            raise UserError(f"{flag}: {unknown[0]} is not one of {', '.join(known)}.")


def contenders(tables: Sequence[str], models: Sequence[str], most_neighbours: int) -> list[Contender]:
    """Those of the tables and the models named; with neither, those of every table."""
    tables = tables if tables or models else list(TABLES)
    names = [*models, *(name for table in tables for name in TABLES[table].systems)]
    wanted = [Contender(name, PRESETS[name]) for name in names]
    if "sweep" in tables:
        wanted += [Contender.swept(layers, edges, most_neighbours) for layers in LAYERS for edges in EDGES]
    return list(dict.fromkeys(wanted))
