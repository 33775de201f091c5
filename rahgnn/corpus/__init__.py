"""Users' files -> the four tables.

`listing` finds the files, `formats/` gives their cells under their own headers, `layouts` makes a table's columns of
those, and `rows` cleans them and counts what it drops.
"""

from rahgnn.corpus.check import CheckReport, check_corpus
from rahgnn.corpus.coverage import refuse_unmatched_ids
from rahgnn.corpus.opening import Corpus, open_corpus
from rahgnn.corpus.piece import Piece
from rahgnn.corpus.questions import answer_hash, read_questions
from rahgnn.corpus.tables import Table
from rahgnn.corpus.tally import Tally

__all__ = [
    "CheckReport",
    "Corpus",
    "Piece",
    "Table",
    "Tally",
    "answer_hash",
    "check_corpus",
    "open_corpus",
    "read_questions",
    "refuse_unmatched_ids",
]
