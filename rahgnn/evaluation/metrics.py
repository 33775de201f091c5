"""Word overlap with people's answers, from sacreBLEU: lower-cased, every person's answer a reference, and Chinese by
character. A missing answer counts as an empty one."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from sacrebleu import BLEU, CHRF

Answers = Sequence[str | None]
References = Sequence[Sequence[str]]
ORDERS = (1, 2, 3, 4)
_HAN = re.compile(r"[\u4e00-\u9fff]")


def is_chinese(references: References) -> bool:
    # The Chinese tokeniser cuts other scripts much as the usual one does, so it also serves a mix.
    return sum(bool(_HAN.search(own[0])) for own in references) > len(references) / 10


def tokeniser_for(references: References) -> str:
    return "zh" if is_chinese(references) else "13a"


def _arguments(answers: Answers, references: References) -> tuple[list[str], list[tuple[str, ...]]]:
    return [answer or "" for answer in answers], list(zip_longest(*references))


def bleu_scores(answers: Answers, references: References, tokeniser: str) -> dict[str, float]:
    """BLEU, and the papers' BLEU1 to BLEU4: one order's precision times the brevity penalty."""
    found = BLEU(lowercase=True, tokenize=tokeniser, force=True).corpus_score(*_arguments(answers, references))
    precisions = [100 * count / max(1, total) for count, total in zip(found.counts, found.totals, strict=True)]
    return {"bleu": found.score, **{f"bleu{order}": found.bp * precisions[order - 1] for order in ORDERS}}


def chrf(answers: Answers, references: References) -> float:
    return CHRF(lowercase=True).corpus_score(*_arguments(answers, references)).score


def corpus_scores(answers: Answers, references: References) -> dict[str, float]:
    bleu = bleu_scores(answers, references, tokeniser_for(references))["bleu"]
    return {"bleu": round(bleu, 2), "chrf": round(chrf(answers, references), 2)}


def distinct(answers: Sequence[Sequence[str]], order: int) -> float:
    """Different n-grams over all n-grams, pooled across answers that are cut into words."""
    grams = [tuple(words[at : at + order]) for words in answers for at in range(len(words) - order + 1)]
    return len(set(grams)) / max(1, len(grams))


def answer_counts(answers: Answers, references: References) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's own BLEU, and [answer, 10] counts whose sums give `bleu_of` any set of them."""
    bleu = BLEU(lowercase=True, tokenize=tokeniser_for(references), effective_order=True)
    found = [bleu.sentence_score(answer or "", own) for answer, own in zip(answers, references, strict=True)]
    counts = [[*one.counts, *one.totals, one.sys_len, one.ref_len] for one in found]
    return np.array([one.score for one in found]), np.array(counts)


def bleu_of(sums: Sequence[int]) -> float:
    return BLEU.compute_bleu(list(sums[:4]), list(sums[4:8]), sums[8], sums[9], smooth_method="exp").score
