"""Turns an answer's words, which are folded and bare, back into readable text."""

import re
from collections.abc import Mapping
from functools import cached_property

from rahgnn.evidence.characters import fold

_WIDE = re.compile(r"[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U000323af]")
_HUGS_LEFT, _HUGS_RIGHT = set(".,!?;:%)]}-/°”®™…"), set("([{$£€¥#-/“")


class Page:
    """The question and evidence that an answer was written from."""

    def __init__(self, texts: list[str]) -> None:
        self.text = "\n".join(texts)

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    def spelling(self, word: str) -> str:
        at = -1
        while (at := self.folded.find(word, at + 1)) >= 0:
            beside = self.folded[at - 1 : at] + self.folded[at + len(word) : at + len(word) + 1]
            if _WIDE.match(word) or not any(side.isascii() and side.isalnum() for side in beside):
                written = self.text[at : at + len(word)]
                opens_sentence = self.text[max(0, at - 2) : at].rstrip(" ")[-1:] in ".!?\n"
                return word if opens_sentence and written.istitle() else written
        return word


def spell(words: list[str], usual: Mapping[str, str], page: Page) -> str:
    """A word is written as the shop's answers usually write it, or else as the page does."""
    text, glued, in_quotes, opening = "", True, False, not any(map(_WIDE.match, words))
    for word in words:
        if word == "." and text.endswith(("!", "?")):  # a copied sentence has brought its own end
            continue
        written = usual.get(word) or page.spelling(word)
        hugs_left, hugs_right = word in _HUGS_LEFT, word in _HUGS_RIGHT
        if word == '"':  # an inch mark, or a closing quote, or an opening one
            hugs_left = in_quotes or text[-1:].isdigit()
            in_quotes = hugs_right = not hugs_left
        hugs_left |= word == "'" and text.endswith("s")
        if opening and word[0].isalnum():
            written, opening = written[0].upper() + written[1:] if written.islower() else written, False
        wide = bool(_WIDE.match(word))
        text += written if glued or hugs_left or wide else f" {written}"
        glued = hugs_right or wide
        opening |= word in ".!?" and not _WIDE.search(text)
    return text
