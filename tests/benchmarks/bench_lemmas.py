"""Scores the English tokenizer's lemmas against the gold lemmas of the UD English Web Treebank."""

from collections import Counter

from simstore.text.tokenizer import Tokenizer

CONTENT_TAGS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM")


def count_correct_lemmas(path, tokenizer):
    """Return (correct, total) counters by tag, over the content words that both tokenizations share.

    Stop words are excluded, because they are not stored. The final period of an abbreviation is ignored.
    """
    correct_counts, total_counts = Counter(), Counter()
    for sentence in path.read_text("utf-8").strip().split("\n\n"):
        lines = sentence.split("\n")
        text = next(line for line in lines if line.startswith("# text = ")).removeprefix("# text = ")
        tokens = tokenizer.tokenize_text(text)
        start = 0
        for _, form, lemma, tag, *_ in (line.split("\t") for line in lines if line.split("\t")[0].isdigit()):
            index = next((i for i in range(start, len(tokens)) if tokens[i].surface == form), None)
            if index is None or tag not in CONTENT_TAGS:
                continue
            start = index + 1
            _, word, _, is_selected = tokens[index]
            if not is_selected:
                continue
            total_counts.update([tag, "all"])
            correct_counts.update([tag, "all"] if word.rstrip(".") == lemma.casefold().rstrip(".") else [])
    return correct_counts, total_counts


def run_benchmarks(bench):
    path = bench.data_directory / "corpora" / "en_ewt-ud-dev.conllu"
    correct_counts, total_counts = count_correct_lemmas(path, Tokenizer("english"))
    for tag in ("all", *CONTENT_TAGS):
        accuracy = correct_counts[tag] / total_counts[tag]
        print(f"| Lemma accuracy, EWT dev, {tag}, {total_counts[tag]:,} tokens | {accuracy:.1%} |")
