"""Whether an answer says what a person's does. Calibration estimates from this how many answers are right."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rahgnn.evidence.words import Segmenter
from rahgnn.vocabulary import INFLECTION

_DENIALS = {"no", "not", "cannot", "can't", "don't", "doesn't", "isn't", "won't", "aren't", "never"}
# Of a model's answers that were read and found right, about this share agreed. docs/results.md has the counts.
_LEAST_RECALL, _FEWEST_PAIRS = 0.65, 20
_CHINESE_DENIAL = re.compile("[不没无]")


class _Said(NamedTuple):
    stems: set[str]  # of its content words
    denies: bool


def _read(texts: Sequence[str], segmenter: Segmenter) -> list[_Said]:
    return [
        _Said(
            {re.sub(INFLECTION, r"\1", word) for word in words - _DENIALS - {"yes"}},
            bool(words & _DENIALS or _CHINESE_DENIAL.search(text)),
        )
        for text, words in zip(texts, segmenter.content(list(texts)), strict=True)
    ]


def agreements(
    questions: Sequence[str], answers: Sequence[str], references: Sequence[Sequence[str]], segmenter: Segmenter
) -> list[bool]:
    """Two answers agree if both deny or neither does, and one has all the numbers and half of the words that the other
    adds to the question. Rare words count for more, so the usual wording around a wrong fact does not pass."""
    flat = iter(_read([text for texts in references for text in texts], segmenter))
    people = [[next(flat) for _ in texts] for texts in references]
    counts = Counter(stem for own in people for stem in set().union(*(said.stems for said in own)))

    def weight(stems: set[str]) -> float:
        return sum(math.log((len(people) + 1) / max(1, counts[stem])) for stem in stems)

    def covers(held: set[str], wanted: set[str]) -> bool:
        lacking = wanted - held
        return weight(lacking) <= weight(wanted) / 2 and not any(stem[0].isdigit() for stem in lacking)

    def agree(asked: set[str], ours: _Said, theirs: _Said) -> bool:
        new, their_new = ours.stems - asked, theirs.stems - asked
        # A person who only confirms or denies adds nothing, and then it is enough to speak of the same thing.
        wanted = their_new or (theirs.stems if new else set())
        told = covers(ours.stems, wanted) if wanted else not new
        return ours.denies == theirs.denies and (told or (bool(new) and covers(theirs.stems, new)))

    rows = zip(_read(questions, segmenter), _read(answers, segmenter), people, strict=True)
    return [any(agree(asked.stems, ours, theirs) for theirs in own) for asked, ours, own in rows]


def recall(questions: Sequence[str], references: Sequence[Sequence[str]], segmenter: Segmenter) -> float:
    """The share of right answers that `agreements` passes, which is lower the more freely people word theirs.

    It is how often one person agrees with the others, but they also differ on the facts, so it has a floor. With few
    questions that several have answered, it is 1.
    """
    pairs = [(question, own[0], own[1:]) for question, own in zip(questions, references, strict=True) if own[1:]]
    if len(pairs) < _FEWEST_PAIRS:
        return 1.0
    asked, first, second = zip(*pairs, strict=True)
    return max(_LEAST_RECALL, sum(agreements(asked, first, second, segmenter)) / len(pairs))
