"""The table of answers that a storefront reads."""

from enum import StrEnum

import pyarrow as pa


class Status(StrEnum):
    ANSWERED = "answered"
    LOW_CONFIDENCE = "low_confidence"
    NO_EVIDENCE = "no_evidence"
    NO_ANSWER = "no_answer"


class Reason(StrEnum):
    """Why a row is not `answered`. docs/answers.md explains each."""

    EMPTY_PAGE = "empty_page"
    MODEL_ERROR = "model_error"
    ABSTAINED = "abstained"
    BLANK = "blank"
    CONTACT_DETAILS = "contact_details"
    UNSUPPORTED_NUMBER = "unsupported_number"
    REPEATS_ITSELF = "repeats_itself"
    CONTRADICTS_ITSELF = "contradicts_itself"
    ECHOES_QUESTION = "echoes_question"
    CONTRADICTS_EVIDENCE = "contradicts_evidence"
    UNFINISHED = "unfinished"
    UNRELATED_EVIDENCE = "unrelated_evidence"
    UNPROVEN_MODEL = "unproven_model"
    BELOW_THRESHOLD = "below_threshold"


CITATION = pa.struct([("kind", pa.string()), ("id", pa.string()), ("text", pa.string()), ("weight", pa.float64())])

ANSWERS = pa.schema(
    [
        ("question_id", pa.string()),
        ("product_id", pa.string()),
        ("question", pa.string()),
        ("answer", pa.string()),
        ("status", pa.string()),
        ("reason", pa.string()),
        ("confidence", pa.float64()),
        ("evidence", pa.list_(CITATION)),
        ("model", pa.string()),
        ("generated_at", pa.timestamp("us", "UTC")),
    ]
)

# An answer with the fingerprint of the graph that it was written from.
DRAFTS = ANSWERS.append(pa.field("fingerprint", pa.uint64()))
# And with what its confidence is worked out from.
WRITTEN = DRAFTS.append(pa.field("signals", pa.list_(pa.float64())))
