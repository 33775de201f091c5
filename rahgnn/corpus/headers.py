"""Which header holds which of a table's columns."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rahgnn.corpus.display import listed, printable
from rahgnn.corpus.tables import REQUIRED, SCHEMAS, TABLES, Table
from rahgnn.errors import UserError

# A column's own name comes first, then these groups in order. Two headers from one group are ambiguous.
_PRODUCT = (
    "asin sku skuid pid itemid goodsid productsku productcode productno productnumber prodid itemno "
    "商品编号 商品id 商品编码 商品号 商品sku 产品id 产品编号 产品编码 宝贝id sku编号 sku编码"
)
_PRODUCT_AT_A_PINCH = "parentasin spu spuid product 货号"
_OTHER_NAMES: dict[Table, dict[str, tuple[str, ...]]] = {
    "questions": {
        "question_id": ("qid 问题id 问题编号 提问id", "id"),
        "product_id": (_PRODUCT, _PRODUCT_AT_A_PINCH),
        "question": (
            "questiontext questioncontent questionbody 问题 问题内容 提问 提问内容 问题描述",
            "questions query q text content 内容 问",
        ),
        "answer": (
            "answers answertext answercontent answerbody answerlist 回答 回答内容 答案 答案内容",
            "reply replies response a 回复 回复内容 答复 答",
        ),
        "split": ("datasplit 数据集划分 划分",),
    },
    "reviews": {
        "product_id": (_PRODUCT, _PRODUCT_AT_A_PINCH),
        "review_id": ("commentid rid 评论id 评价id 评论编号 评价编号", "id"),
        "text": (
            "reviewtext reviewbody reviewcontent review content comment commenttext commentcontent body "
            "评价内容 评论内容 评论 评价 内容 评论文本 评价文本 评论正文",
            "reviews comments 初评 正文",
        ),
        "rating": ("overall score stars star starrating reviewrating 评分 打分 星级 评价星级 评论星级 分数",),
    },
    "attributes": {
        "product_id": (_PRODUCT, _PRODUCT_AT_A_PINCH, "id"),
        "key": (
            "attribute attributename attributekey attr attrname attrkey property propertyname spec specname "
            "属性 属性名 属性名称 参数 参数名 参数名称 规格名 规格名称",
            "name field 名称 键",
        ),
        "value": ("attributevalue attrvalue propertyvalue specvalue val 属性值 参数值 规格值 值 取值",),
    },
    "products": {
        "product_id": (_PRODUCT, _PRODUCT_AT_A_PINCH, "id"),
        "title": ("producttitle productname itemname 商品名称 商品标题 商品名 产品名称 标题", "name 名称"),
        "category": (
            "maincat maincategory productcategory firstcate 类目 类别 分类 品类 商品类别 商品分类 一级类目",
            "categories",
        ),
    },
}


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """A header without case, spacing, punctuation, or a remark in brackets at its end."""
    folded = unicodedata.normalize("NFKC", header[:200]).casefold().strip()
    return re.sub(r"(?<=.)\([^()]*\)$|[\W_]", "", folded)


def distinct(cells: Iterable[str]) -> tuple[str, ...]:
    """A header row's cells as names, with a number after each repeat."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = " ".join(cell.replace("\ufeff", "").replace("\0", "").split())
        names[f"{name} ({position})" if name in names or not name else name] = None
    return tuple(names)


@dataclass(frozen=True)
class Naming:
    """The names that one table's columns may go by. `chosen` holds the user's (column, header) pairs."""

    table: Table
    chosen: tuple[tuple[str, str], ...] = ()

    def known(self, cells: Iterable[str]) -> int:
        """How many of a row's cells could name a column, which is how the header row is told from a title."""
        return len(set(map(plain, cells)) & set().union(*map(self._names, SCHEMAS[self.table])))

    def names_product(self, headers: Iterable[str]) -> bool:
        return any(plain(header) in self._names("product_id") for header in headers)

    def fits(self, headers: Sequence[str]) -> bool:
        return all(self._names(column).intersection(map(plain, headers)) for column in REQUIRED[self.table])

    def least_width(self, headers: Sequence[str]) -> int:
        """How many cells a row needs to reach every required column."""
        names = set().union(*map(self._names, REQUIRED[self.table]))
        return max([2, *(position for position, header in enumerate(headers, 1) if plain(header) in names)])

    def find(self, column: str, headers: Sequence[str]) -> str | None:
        chosen = dict(self.chosen)
        if column in chosen:
            if chosen[column] in headers:
                return chosen[column]
            free, groups = headers, [[plain(chosen[column])]]
        else:
            taken = set(map(plain, chosen.values()))
            free, groups = [header for header in headers if plain(header) not in taken], self._groups(column)
        for group in groups:
            matches = [header for header in free if plain(header) in group]
            if len(matches) > 1:
                raise self.error(column, f"more than one column could be the {column} ({listed(matches)})", headers)
            if matches:
                return matches[0]
        if column in chosen:
            raise self.error(column, f"it has no column {printable(chosen[column])}", headers)
        return None

    def find_all(self, headers: Sequence[str]) -> dict[str, str]:
        found = {column: header for column in SCHEMAS[self.table] if (header := self.find(column, headers))}
        if missing := [column for column in REQUIRED[self.table] if column not in found]:
            flags = " ".join(f"--column {self.table}.{column}=HEADER" for column in missing)
            raise UserError(
                f"cannot tell which column is the {' or the '.join(missing)}. "
                f"Its headers are: {listed(headers)}. Add {flags}"
            )
        return found

    def error(self, column: str, problem: str, headers: Sequence[str]) -> UserError:
        return UserError(f"{problem}. Its headers are: {listed(headers)}. Add --column {self.table}.{column}=HEADER")

    def _names(self, column: str) -> set[str]:
        chosen = (plain(header) for own, header in self.chosen if own == column)
        return set(chosen).union(*self._groups(column))

    def _groups(self, column: str) -> list[list[str]]:
        return [[plain(column)], *(group.split() for group in _OTHER_NAMES[self.table][column])]


def namings(columns: Mapping[str, str]) -> dict[Table, Naming]:
    """From settings such as {"reviews.text": "content"}."""
    valid = {f"{table}.{column}": (table, column) for table in TABLES for column in SCHEMAS[table]}
    valid["questions.answers"] = valid["questions.answer"]
    if unknown := [key for key in columns if key not in valid]:
        raise UserError(f"--column {printable(unknown[0])} names no column. Choose from: {', '.join(valid)}.")
    return {
        table: Naming(
            table, tuple((valid[key][1], header) for key, header in columns.items() if valid[key][0] == table)
        )
        for table in TABLES
    }
