"""What each verb prints for a person, from the same result that `--json` prints."""

from typing import Any

from rahgnn.corpus.display import printable

Result = dict[str, Any]


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"


def _scores(scores: dict[str, float]) -> str:
    return f"BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f}"


def _took(result: Result) -> str:
    return f"{sum(result['seconds'].values()):,.0f} s"


def _skipped(result: Result) -> list[str]:
    return [f"Skipped rows: {_counts(result['skipped'])}. `rahgnn check` shows where."] if result["skipped"] else []


def prepare(result: Result) -> list[str]:
    read = _counts({table: result["rows"][table] for table in ("reviews", "attributes")})
    return [
        f"{result['graphs']:,} graphs, {result['built']:,} of them new, from {read}, in {_took(result)}.",
        *_skipped(result),
    ]


def train(result: Result) -> list[str]:
    resumed = f", resumed from step {result['resumed_from']:,}" if result["resumed_from"] else ""
    lines = [
        f"Trained {result['model']} on {result['training_examples']:,} examples: {result['steps']:,} steps{resumed}, "
        f"{result['workers']} × {result['device']}, {_took(result)}.",
        f"Questions left out: {_counts(result['left_out'])}.",
        f"Validation: {_scores(result['validation'])}.",
    ]
    if not result["promoted"]:
        rival = result["rival"]
        lines.append(
            f"{rival['model']} scores better ({_scores(rival)}) and stays current. "
            f"To use the new one anyway: rahgnn promote {result['model']}"
        )
    if result["threshold"] is None:
        lines.append(
            "Too few of its validation answers are close to a person's, so it will mark nothing `answered`. "
            "Train it for longer, or on more answered questions."
        )
    return lines


def backfill(result: Result) -> list[str]:
    if "answers" in result:
        lines = [
            f"{result['open_questions']:,} open questions: {result['generated']:,} generated and {result['kept']:,} "
            f"kept; {result['removed']:,} removed; {_took(result)}.",
            f"By status: {_counts(result['statuses'])}. The answers are in {result['answers']}",
            *_skipped(result),
        ]
    else:
        lines = [f"Tried {result['generated']:,} open questions, and published nothing."]
    for row in result["examples"]:
        verdict = ", ".join(filter(None, (row["status"], row["reason"], f"{row['confidence']:.2f}")))
        lines += [
            "",
            f"  Q: {printable(row['question'], 200)}",
            f"  A: {printable(row['answer'] or '', 200)}  [{verdict}]",
        ]
        for cited in row["evidence"][:1]:
            lines.append(f"     from {cited['kind']} {printable(cited['id'])}: {printable(cited['text'], 100)}")
    return lines


def run(result: Result) -> list[str]:
    return [*(train(result["train"]) if "train" in result else []), *backfill(result)]


def evaluate(result: Result) -> list[str]:
    return [f"{result['model']} on {result['questions']:,} {result['split']} questions: {_scores(result)}."]


def status(result: Result) -> list[str]:
    models = [
        f"  {'*' if card['id'] == result['current_model'] else ' '} {card['id']}  {card['trained_at']}  "
        f"{card['steps']:,} steps  validation {_scores(card['validation'])}"
        for card in result["models"]
    ]
    runs = [f"    {past['started']}  {past['verb']}  {past['outcome']}  {_took(past)}" for past in result["runs"]]
    return [
        f"Store: {result['store']}",
        *(["Models (* is current):", *models] if models else ["Models: none"]),
        f"Answers: {_counts(result['statuses'])}",
        *(["Last runs:", *runs] if runs else []),
    ]
