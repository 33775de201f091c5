"""BLEU and chrF from sacreBLEU: lower-cased, with every person's answer a reference, and Chinese by character."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from sacrebleu import BLEU, CHRF

_HAN = re.compile(r"[\u4e00-\u9fff]")


def corpus_scores(answers: Sequence[str | None], references: Sequence[Sequence[str]]) -> dict[str, float]:
    """A missing answer counts as an empty one."""
    texts, streams = [answer or "" for answer in answers], list(zip_longest(*references))
    # The Chinese tokeniser cuts other scripts much as the usual one does, so it also serves a mix.
    chinese = sum(bool(_HAN.search(first)) for first in streams[0]) > len(texts) / 10
    bleu = BLEU(lowercase=True, tokenize="zh" if chinese else "13a", force=True)
    return {
        "bleu": round(bleu.corpus_score(texts, streams).score, 2),
        "chrf": round(CHRF(lowercase=True).corpus_score(texts, streams).score, 2),
    }
