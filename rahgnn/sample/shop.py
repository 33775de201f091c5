"""The seeded generator. Every answer states one fact, which only that product's page gives."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from rahgnn.sample.phrases import CHINESE, ENGLISH, Language

PRODUCTS = 340
_LINKED_PAIRS = 3
_SPLITS = ["train"] * 14 + ["validation", "test", None]  # by product; None leaves its questions open

Row = tuple[str, dict[str, Any]]


def _product(language: Language, chance: random.Random) -> Iterator[Row]:
    def one(choices: str) -> str:
        return chance.choice(choices.split("|"))

    def several(choices: str) -> list[str]:
        return chance.sample(choices.split("|"), _LINKED_PAIRS)

    def question(text: str, answer: str, fact: str, kind: str) -> Row:
        return "questions", {"question": text, "answer": answer, "fact": fact, "kind": kind}

    category = one(language.categories)
    yield "products", {"title": f"{category} {chance.randrange(100, 1000)}", "category": category}
    for kind, topics in (("attribute", language.attributes), ("review", language.reviews)):
        asked = chance.choice(topics)
        for topic in topics:
            value = one(topic.values)
            if kind == "attribute":
                yield "attributes", {"key": topic.source, "value": value}
            else:
                yield "reviews", {"text": one(topic.source).format(value)}
            if topic is asked:
                yield question(one(topic.questions), topic.answer.format(value), value, kind)
    names = map(language.space.join, zip(*map(several, language.name_words), strict=True))
    for pair, (part, name, feeling) in enumerate(
        zip(several(language.parts), names, several(language.feelings), strict=True)
    ):
        yield "reviews", {"text": one(language.made_with).format(part=part, name=name)}
        yield (
            "reviews",
            {"text": (text := one(language.feels).format(name=name, feeling=feeling))[0].upper() + text[1:]},
        )
        if pair:
            answer = language.feel_answer.format(part=part, feeling=feeling)
            yield question(one(language.feel_questions).format(part), answer, feeling, "linked")
    yield "reviews", {"text": one(language.chatter)}


def make_shop(products: int = PRODUCTS, seed: int = 0) -> dict[str, pl.DataFrame]:
    """The four tables. Questions also have `fact`, which a right answer states, and `kind`, where it is found."""
    chance = random.Random(seed)
    tables: dict[str, list[dict[str, Any]]] = {name: [] for name in ("questions", "reviews", "attributes", "products")}
    for number in range(products):
        split = _SPLITS[number % len(_SPLITS)]
        for table, row in _product((ENGLISH, CHINESE)[number % 2], chance):
            if table in ("questions", "reviews"):
                row = {f"{table[:-1]}_id": f"{table[0]}{len(tables[table])}", **row}
            if table == "questions":
                row |= {"split": split, "answer": split and row["answer"]}
            tables[table].append({"product_id": f"p{number}", **row})
    return {name: pl.DataFrame(rows, infer_schema_length=None) for name, rows in tables.items()}


def write_shop(folder: Path, products: int = PRODUCTS, seed: int = 0) -> None:
    """Another command may be reading the folder, so each table arrives in one step."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in make_shop(products, seed).items():
        staged = folder / f".{name}-{random.getrandbits(32):x}"
        table.write_parquet(staged)
        staged.replace(folder / f"{name}.parquet")
