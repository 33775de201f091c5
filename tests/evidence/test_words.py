import random

import jieba
import polars as pl
import pytest

from rahgnn.errors import UserError
from rahgnn.evidence.scan import find_words
from rahgnn.evidence.word_lists import read_word_list
from rahgnn.evidence.words import Segmenter, tags_of
from rahgnn.graph_table import TAGS
from rahgnn.location import Location
from tests.graphs import PLAIN, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("支持ＷＩＮ１０吗？", "支持 win10 吗 ？"),
        ("這個電池質量很好", "这个 电池 质量 很 好"),
        ("Don’t use 2.5 kg, or 1,000.", "don't use 2.5 kg , or 1,000 ."),
        ("Café USB-C\r\n\tport", "café usb - c port"),
        ("好👍\ufe0f\u200b𠮷", "好 👍 𠮷"),
        (" \u200b ", ""),
    ],
)
def test_words_are_cut_and_folded(text, words):
    assert words_of(text) == words.split()


def test_chinese_is_cut_as_jieba_cuts_it(tmp_path):
    reference = jieba.Tokenizer()
    reference.tmp_dir = str(tmp_path)
    for text in ["这个音箱的低音效果非常不错，连接蓝牙也很方便。", "给老人买的，操作简单！", "冬天穿会不会太薄了？"]:
        assert words_of(text) == reference.lcut(text)


def test_a_dictionary_keeps_its_words_whole_and_changes_no_other_segmenter():
    assert words_of("小米10的防蓝光屏", Segmenter(("小米10", "防藍光屏"))) == ["小米10", "的", "防蓝光屏"]
    assert words_of("小米10") == ["小米", "10"]


def test_content_words_leave_out_punctuation_and_both_lists_of_stop_words():
    words = pl.lit(pl.Series(["battery", "the", "？", "吗", "电池", "acme", "5"]))
    kept = pl.select(words.filter(Segmenter(stop_words=("ACME",)).is_content(words))).to_series()
    assert kept.to_list() == ["battery", "电池", "5"]


def test_a_tag_is_the_dictionarys():
    tags = tags_of(pl.Series(["电池", "购买", "，", "usb", "12", "龘龘"]))
    assert [TAGS[tag] for tag in tags] == ["n", "v", "w", "eng", "m", "x"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_a_word_list_reads_as_people_save_it(tmp_path, encoding):
    (tmp_path / "words.txt").write_bytes("蓝牙音箱 300 n\r\n\r\n 防蓝光屏\r\n降噪耳机\r\n".encode(encoding))
    assert set(read_word_list(Location.of(tmp_path / "words.txt"))) == {"蓝牙音箱", "防蓝光屏", "降噪耳机"}


def test_a_missing_word_list_is_named(tmp_path):
    with pytest.raises(UserError, match=r"none\.txt"):
        read_word_list(Location.of(tmp_path / "none.txt"))


@pytest.mark.parametrize("seed", range(8))
def test_the_scan_finds_exactly_what_cutting_every_review_would(seed):
    chance = random.Random(seed)
    bits = [
        *"电池音质不错好用機器續航時間，。!? \n'.,-+%😀",
        "中华人民共和国",
        "USB",
        "ｕｓｂ",
        "2",
        "5",
        "don",
        "t",
        "batteries",
    ]
    texts = pl.Series(["".join(chance.choices(bits, k=chance.randint(1, 25))) for _ in range(300)])
    reviews = pl.DataFrame({"text": texts, "product": pl.Series(chance.choices(range(5), k=300), dtype=pl.UInt32)})
    every = PLAIN.table(texts).rename({"text": "review"})
    every = every.with_columns(product=reviews["product"].gather(every["review"]))
    wanted = every.filter(PLAIN.is_content(pl.col("word"))).select("product", "word").sample(40, seed=seed).unique()
    expected = every.join(wanted, on=["product", "word"]).select("review", "word")
    assert sorted(find_words(reviews, wanted, PLAIN).rows()) == sorted(expected.rows())
