"""An item never loses its negation, its condition or its "no longer valid", and gains none that is not its own."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minutebook.files.readers import instructions
from minutebook.files.readers.statements import Document
from minutebook.model.errors import Invalid


def statements(text, source="AGENTS.md"):
    return instructions.read(Document(Path(source), source, text)).statements


def texts(text, source="AGENTS.md"):
    return [statement.text for statement in statements(text, source)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Things you must never do**\n\n- Skip CI", ["Things you must never do: Skip CI"]),
        ("Never do any of the following.\n\n- Skip CI", ["Never do any of the following. Skip CI"]),
        ("<forbidden>\n    - Skip CI\n</forbidden>\n- Use pnpm", ["forbidden: Skip CI", "Use pnpm"]),
        ('<important if="on a fork">\nSkip CI\n</important>', ['important if="on a fork": Skip CI']),
        (
            "<details>\n<summary><b>Never</b> do these</summary>\n\n- Skip CI\n</details>\n\n- Use pnpm",
            ["Never do these: Skip CI", "Use pnpm"],
        ),
        ("DO NOT\n- Skip CI\nDO\n- Use pnpm\nDON'T:\n- Use npm", ["DO NOT: Skip CI", "DO: Use pnpm", "DON'T: Use npm"]),
        ("❌\n- Skip CI\n\n✅\n- Use pnpm", ["❌: Skip CI", "✅: Use pnpm"]),
        ("Forbidden\n\nSkip CI.\n\nLog cards.", ["Forbidden: Skip CI.", "Forbidden: Log cards."]),
        ("Only when releasing\n\n- Bump the version", ["Only when releasing: Bump the version"]),
        ("以下は禁止です。\n\n- 強制プッシュ", ["以下は禁止です。 強制プッシュ"]),
        ("## 网关\n\n其他模块不得直接导入厂商 SDK。\n\n## 解析", ["网关: 其他模块不得直接导入厂商 SDK。"]),
        ("不得直接导入厂商 SDK\n\n日志保留七天。", ["不得直接导入厂商 SDK", "日志保留七天。"]),
        ("**金額は円で保存する。**\n\nログは七日間残す。", ["**金額は円で保存する。**", "ログは七日間残す。"]),
        ("Tee näin harvoin.\n\n- Ohita testit", ["Tee näin harvoin.", "Tee näin harvoin. Ohita testit"]),
        ("Avoid all magic. Such as:\n- eval", ["Avoid all magic.", "Avoid all magic. Such as: eval"]),
        ("- Never:\n- Skip CI\n- Always:\n- Test", ["Never: Skip CI", "Always: Test"]),
        ("1. Never:\n- Skip CI\n2. Use tabs", ["Never: Skip CI", "Use tabs"]),
        (
            "- Skip CI\n\nNever do any of the above.",
            ["Never do any of the above. Skip CI", "Never do any of the above."],
        ),
        (
            "Never do these:\n\n**Git**\n- force\n\n**Data**\n- drop\n\nAlways do these:\n- test",
            ["Never do these: Git: force", "Never do these: Data: drop", "Always do these: test"],
        ),
        ("Never do these:\n### Git\n- force\n## Style\n- Use tabs", ["Git: Never do these: force", "Style: Use tabs"]),
        ("Never:\n- Skip CI\n\nUse pnpm for installs.\n\n- Pin", ["Never: Skip CI", "Use pnpm for installs.", "Pin"]),
        ("**Never**\n- Skip CI\n\nTest with:\n```\nmake\n```", ["Never: Skip CI", "Test with:\n```\nmake\n```"]),
        ("Never:\n- Skip CI\n\n> Run the tests first", ["Never: Skip CI", "Run the tests first"]),
        ("Never:\n- Skip CI\n\n---\n\n- Use tabs", ["Never: Skip CI", "Use tabs"]),
    ],
)
def test_what_governs_an_item(text, expected):
    assert texts(text) == expected


def test_plain_text_keeps_its_lead_in():
    text = "Use tabs\nNever do any of the following.\nSkip CI\nLog cards"
    assert texts(text, ".cursorrules") == [
        "Use tabs",
        "Never do any of the following. Skip CI",
        "Never do any of the following. Log cards",
    ]


@pytest.mark.parametrize(
    "notice",
    ["The rules below are no longer valid.", "> **Deprecated**: kept for history.", "**These no longer apply**"],
)
def test_what_no_longer_holds_is_no_rule(notice):
    *old, new = statements(f"## Old\n\n{notice}\n\n- Use merges\n\n### Git\n\nAlways squash.\n\n## New\n\n- Use rebase")
    assert {statement.kind for statement in old} == {"fact"}
    assert all("no longer" in statement.text or "Deprecated" in statement.text for statement in old)
    assert (new.text, new.kind) == ("New: Use rebase", "decision")


GOVERNING = {  # the words, by what must stay of them
    "Never do any of the following": "Never do any",
    "Things you must never do": "must never do",
    "DO NOT": "DO NOT",
    "🚫 Forbidden": "Forbidden",
    "Only when you cut a release": "Only when",
    "These rules are no longer valid": "no longer valid",
}
FRAMES = ["{}:\n{}", "{}.\n\n{}", "{}\n{}", "**{}**\n\n{}", "### {}\n{}", "> {}:\n\n{}", "Git is shared. {}:\n\n{}"]
FRAMES += ["<details>\n<summary>{}</summary>\n\n{}\n\n</details>", "<!-- note -->\n*{}*\n\n{}", "- {}:\n{}"]
MARKERS = ["- ", "* ", "1. ", "- [ ] "]
BETWEEN = ["\n", "\n\n", "\n\n```sh\ngit push\n```\n\n", "\n<!-- - gone -->\n", "\n\nFor example:\n```\nx\n```\n"]
BETWEEN += ["\n  - in detail\n", "\n\n> That once broke a release\n\n"]

groups = st.tuples(
    st.sampled_from([*GOVERNING, None]),
    st.sampled_from(FRAMES),
    st.sampled_from(MARKERS),
    st.lists(st.sampled_from(BETWEEN), max_size=3),
)


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(groups, min_size=1, max_size=4))
def test_each_item_keeps_its_own_governing_words_and_no_others(sections):
    parts, expected = [], {}
    for number, (words, frame, marker, gaps) in enumerate(sections):
        items = [f"Touch item{number}x{at}" for at in range(len(gaps) + 1)]
        listed = "".join(f"{marker}{item}{gap}" for item, gap in zip(items, [*gaps, ""], strict=True))
        parts.append(f"## Part {number}\n\n{frame.format(words, listed) if words else listed}")
        expected |= dict.fromkeys(items, {GOVERNING[words]} if words else set())
    found = texts("\n\n".join(parts))
    for item, kept in expected.items():
        (text,) = [text for text in found if item in text]
        assert {words for words in GOVERNING.values() if words in text} == kept, text


@pytest.mark.slow
def test_there_is_a_limit_to_what_every_rule_repeats():
    with pytest.raises(Invalid, match="more than 50 headings"):
        texts("Never:\n\n" * 5000 + "- Skip CI")
