"""How often recall finds the right entries, and how often it keeps quiet. benchmarks/README.md has the method."""

import argparse
import json
import re
from pathlib import Path
from statistics import fmean

from common.harness import lines, temporary_node

import minutebook

PATIENCE = 60


def found_in_top(book: minutebook.Book, cases: list[tuple[str, set[str]]], cuts: tuple[int, ...], rerank: bool) -> str:
    results = [[hit.id for hit in book.recall(query, max(cuts), within=PATIENCE, rerank=rerank)] for query, _ in cases]
    shares = {
        k: fmean(len(wanted & set(ids[:k])) / len(wanted) for ids, (_, wanted) in zip(results, cases, strict=True))
        for k in cuts
    }
    return "  ".join(f"@{k} {share:.3f}" for k, share in shares.items()) + f"  returned {fmean(map(len, results)):.1f}"


def team_notes(rerank: bool) -> None:
    pairs, questions = lines("conflicts.jsonl"), lines("questions.jsonl")
    with minutebook.connect("notes", "alice") as book:
        receipts = book.remember_many({"text": pair["a"], "kind": "decision"} for pair in pairs)
        ids = {pair["a"]: receipt.id for pair, receipt in zip(pairs, receipts, strict=True)}
        book.sync()
        statements = [(pair["b"], {ids[pair["a"]]}) for pair in pairs if pair["label"] != "compatible"]
        asked = [(q["query"], {ids[text] for text in q["expected"]}) for q in questions if q["expected"]]
        print(f"{len(statements)} statements on the same subject  {found_in_top(book, statements, (1, 3, 10), rerank)}")
        print(f"{len(asked)} questions                       {found_in_top(book, asked, (1, 3, 10), rerank)}")
        for group in ("unrelated", "unrecorded"):
            queries = [q["query"] for q in questions if q.get("group") == group]
            answered = [query for query in queries if book.recall(query, within=PATIENCE)]
            print(f"{len(queries)} {group} queries: silent on {len(queries) - len(answered)}; not on {answered}")


def locomo(path: Path, rerank: bool) -> None:
    shares: dict[int, list[float]] = {5: [], 10: []}
    for number, sample in enumerate(json.loads(path.read_text(encoding="utf-8"))):
        sessions = [name for name in sample["conversation"] if re.fullmatch(r"session_\d+", name)]
        turns = [turn for name in sorted(sessions, key=lambda s: int(s[8:])) for turn in sample["conversation"][name]]
        with minutebook.connect(f"conversation-{number}", "alice") as book:
            receipts = book.remember_many({"text": f"{t['speaker']}: {t['text']}", "kind": "episode"} for t in turns)
            ids = {turn["dia_id"]: receipt.id for turn, receipt in zip(turns, receipts, strict=True)}
            book.sync()
            for question in sample["qa"]:
                wanted = {ids[turn] for turn in re.findall(r"D\d+:\d+", " ".join(question["evidence"])) if turn in ids}
                if wanted and question["category"] <= 4:
                    found = [hit.id for hit in book.recall(question["question"], within=PATIENCE, rerank=rerank)]
                    for k, each in shares.items():
                        each.append(len(wanted & set(found[:k])) / len(wanted))
    print(f"LoCoMo, {len(shares[5])} questions  " + "  ".join(f"@{k} {fmean(each):.3f}" for k, each in shares.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="a JSON file of LoCoMo conversations")
    parser.add_argument("--rerank", action="store_true")
    arguments = parser.parse_args()
    with temporary_node():
        team_notes(arguments.rerank)
        if arguments.locomo:
            locomo(arguments.locomo, arguments.rerank)
