"""Whether an answer says what a person's does. Calibration calls that "right"."""

import math
from collections import Counter
from collections.abc import Sequence

from rahgnn.evidence.words import Segmenter

_YES, _NO = {"yes"}, {"no", "not", "cannot", "can't", "don't", "doesn't", "isn't", "won't", "aren't", "never"}
_CHINESE_YES, _CHINESE_NO = ("是", "可以", "能", "有", "支持", "会", "对"), ("不", "没", "无")


def _verdict(text: str, words: set[str]) -> str | None:
    opening = text.lower().lstrip()
    if opening.startswith((*_YES, *_CHINESE_YES)):
        return "yes"
    return "no" if words & _NO or any(mark in text for mark in _CHINESE_NO) else None


def agreements(
    questions: Sequence[str], answers: Sequence[str], references: Sequence[Sequence[str]], segmenter: Segmenter
) -> list[bool]:
    """An answer agrees with a person's if both deny or neither does, and theirs has all of its new numbers and at
    least half of its new content words. New words are those that the question lacks; rare ones count for more, so
    the usual wording around a wrong fact does not pass."""
    flat = iter(segmenter.content([text for texts in references for text in texts]))
    theirs = [[next(flat) for _ in texts] for texts in references]
    counts = Counter(word for own in theirs for word in set().union(*own))

    def weight(words: set[str]) -> float:
        return sum(math.log((len(theirs) + 1) / max(1, counts[word])) for word in words)

    def agree(new: set[str], verdict: str | None, reference: str, held: set[str]) -> bool:
        other = _verdict(reference, held)
        if (verdict == "no") != (other == "no") or any(word[0].isdigit() for word in new - held):
            return False
        return weight(new & held) >= weight(new) / 2 if new else verdict is not None and verdict == other

    rows = zip(
        answers, segmenter.content(list(answers)), segmenter.content(list(questions)), references, theirs, strict=True
    )
    return [
        any(agree(said - asked - _YES - _NO, _verdict(answer, said), *one) for one in zip(texts, own, strict=True))
        for answer, said, asked, texts, own in rows
    ]
