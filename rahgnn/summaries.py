"""What each verb prints for a person, from the same result that `--json` prints."""

from typing import Any

Result = dict[str, Any]


def _text(value: object, width: int = 60) -> str:
    from rahgnn.corpus.display import printable  # its package imports polars, which `--help` must not wait for

    return printable(value, width)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"


def _scores(scores: dict[str, float]) -> str:
    return f"BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f}"


def _took(result: Result) -> str:
    return f"{sum(result['seconds'].values()):,.0f} s"


def _verdict(row: Result) -> str:
    return ", ".join(filter(None, (row["status"], row["reason"])))


def _citation(cited: Result, width: int) -> str:
    return f"{cited['kind']} {_text(cited['id'])}: {_text(cited['text'], width)}"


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
        f"Validation: {_scores(result['validation'])}. Curves for TensorBoard are in {result['tensorboard']}",
    ]
    if not result["promoted"]:
        rival = result["rival"]
        lines.append(
            f"{rival['model']} scores better ({_scores(rival)}) and stays current. "
            f"To use the new one anyway: rahgnn promote {result['model']}"
        )
    if result["unproven"]:
        lines.append(f"It will mark nothing `answered`. {result['unproven']}")
    else:
        cut = result["at_threshold"]
        lines.append(
            f"From confidence {cut['confidence']:.2f} it shows {cut['shown']:.0%} of the validation answers, and "
            f"an estimated {cut['right']:.0%} of those are right."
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
        lines += [
            "",
            f"  Q: {_text(row['question'], 200)}",
            f"  A: {_text(row['answer'] or '', 200)}  [{_verdict(row)}, {row['confidence']:.2f}]",
            *(f"     from {_citation(cited, 100)}" for cited in row["evidence"][:1]),
        ]
    return lines


def ask(result: Result) -> list[str]:
    evidence = [f"  {cited['weight']:4.0%}  {_citation(cited, 300)}" for cited in result["evidence"]]
    return [
        f"Answer:     {_text(result['answer'] or '(none)', 1000)}",
        f"Status:     {_verdict(result)}",
        f"Confidence: {result['confidence']:.2f}",
        *(["Evidence, with its share of the answer:", *evidence] if evidence else []),
    ]


def report(result: Result) -> list[str]:
    return [
        f"Wrote {result['out']} ({result['bytes'] / 1e6:.1f} MB), with {result['sampled']:,} of the store's "
        f"{result['answers']:,} answers. Open it in a browser."
    ]


def promote(result: Result) -> list[str]:
    return [f"{result['model']} is the current model. The next backfill uses it."]


def run(result: Result) -> list[str]:
    return [*(train(result["train"]) if "train" in result else []), *backfill(result)]


def evaluate(result: Result) -> list[str]:
    def listed(prefix: str, digits: int) -> str:
        return ", ".join(f"{result[f'{prefix}{order}']:.{digits}f}" for order in (1, 2, 3, 4))

    by_word = f" By word: BLEU {result['word_bleu']:.1f}; {listed('word_bleu', 1)}." if "word_bleu" in result else ""
    return [
        f"{result['model']} on {result['questions']:,} {result['split']} questions: {_scores(result)}.",
        f"BLEU1 to 4: {listed('bleu', 1)}.{by_word}",
        f"Distinct-1 to 4: {listed('distinct', 3)}. Average {result['average']:.3f}, Greedy {result['greedy']:.3f}, "
        f"Extrema {result['extrema']:.3f}. Coverage {result['coverage']:.0%}.",
        *(
            f"  BLEU {own['bleu']:5.1f} on {own['questions']:5,}  {_text(own['category'])}"
            for own in result["categories"]
        ),
    ]


def experiment(result: Result) -> list[str]:
    return [
        f"{result['trained']} runs done and {result['kept']} kept; {result['questions']:,} questions; {_took(result)}.",
        *(f"  {own['system']:18} {_scores(own)}" for own in sorted(result["systems"], key=lambda own: -own["bleu"])),
        f"{', '.join(result['files'])} are in {result['out']}",
    ]


def ratings(result: Result) -> list[str]:
    return [
        f"{own['system']:18} {own['scale']:12} mean {own['mean']:.2f}, variance {own['variance']:.2f}, "
        f"of {own['ratings']:,} ratings"
        for own in result["ratings"]
    ]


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
