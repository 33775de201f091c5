"""What keeps an answer from being shown, however sure the model is."""

import re
from collections import Counter
from itertools import pairwise

from rahgnn.answer_table import Reason
from rahgnn.answers.spelling import Page
from rahgnn.evidence.characters import fold

_CONTACT = re.compile(
    r"""
      [@＠]\s?[a-z0-9_] | https?\s?: | www\s?\. | [a-z0-9]\s?\.\s?(?:com|net|org|cn|io|ly)(?![a-z])
    | (?:\d[\s()\-]{0,2}){9}\d | \d{7} | (?<!\d)\d{3}[-.]\d{4}(?!\d) | \d{3}\.\d{3}\.\d{4}
    | (?:微信|威信|薇信|v信|扣扣|旺旺|加[微v]|(?<![a-z])(?:vx|wx|qq))[号群是为我:：\s]*[a-z0-9_\-]{4}
    | (?:wechat|whatsapp|telegram|skype|instagram)\s*(?:id|me|at|:|[a-z_]*\d)
    """,
    re.VERBOSE,
)
_YES_BUT_NO = re.compile(
    r"yes\W+(?:(?!\b(?:and|but|so|because|as|if)\b)[^,.;])*(?:n't|\bnot|cannot)\b"  # within the first clause
    r"|no\W+(?:it|they|this|you) (?:does|do|is|are|can|will)\W*$"
)
_DENIED = re.compile(r"(?:n't|\bnot|\bno|cannot)\b([^,.;!?]*)")
_FIGURE = re.compile(r"[a-z]*\d+(?:[.,]\d+)*(?:[a-z]+\d+)*")  # 2.5, 1,000, rtx4090, and the 500 of 500ml


def objection(answer: str, words: list[str], question: str, page: Page) -> Reason | None:
    text = fold(answer)
    if _CONTACT.search(text):
        return Reason.CONTACT_DETAILS
    if (figures := set(_FIGURE.findall(text))) and figures - set(_FIGURE.findall(page.folded)):
        return Reason.UNSUPPORTED_NUMBER
    spoken = [word for word in words if word[0].isalnum()]
    pairs = Counter(pairwise(spoken))
    if any(count > 2 or (one == other and not one.isdigit()) for (one, other), count in pairs.items()) or (
        len(spoken) >= 6 and len(set(spoken)) <= len(spoken) / 2
    ):
        return Reason.REPEATS_ITSELF
    if _YES_BUT_NO.match(text):
        return Reason.CONTRADICTS_ITSELF
    asked, said = ("".join(filter(str.isalnum, part)) for part in (fold(question), text))
    if text.endswith(("?", "？", "吗")) or (said in asked and len(said) > 0.8 * len(asked)):
        return Reason.ECHOES_QUESTION
    return None


def affirms_what_is_denied(words: list[str], asked: list[str], cited: str) -> bool:
    """A "yes" whose citation, folded, opens with "no" or denies something with one of the question's content words."""
    denied = {word for clause in _DENIED.findall(cited) for word in re.findall(r"\w+", clause)}
    return words[0] == "yes" and (cited.startswith(("no,", "no.")) or not denied.isdisjoint(asked))
