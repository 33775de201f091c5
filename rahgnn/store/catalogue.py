"""The titles and categories of the products that have open questions, so that a report needs no corpus."""

from dataclasses import dataclass

import polars as pl

from rahgnn.corpus.tables import SCHEMAS
from rahgnn.store.files import Files, parquet

_NAME = "catalogue/products.parquet"


@dataclass(frozen=True)
class Catalogue:
    files: Files

    def read(self) -> pl.DataFrame:
        found = self.files.fetch(_NAME)
        return pl.read_parquet(found.data) if found else SCHEMAS["products"].to_frame()

    def write(self, products: pl.DataFrame) -> None:
        self.files.write(_NAME, parquet(products.to_arrow()))
