"""The readers of items, requests and dialogues. Every file here is invented."""

import gzip
import json

import pytest

ITEMS = """\
BL-001 \tT \tBL \tF \t여유로운 핏
BL-001 \tT \tBL \tE \t똠방한 "느낌"
BL-001 \tT \tBL \tF \t긴 소매

SE-002 \tS \tSE \tC \t검정
"""
RANKED = """\
; 0
CO\t안녕하세요.
US\t바지요.\x20

R1\tPT-009 KN-001
R2\tKN-001 PT-002\x20
R3\tKN-001 PT-005
; 1
US\t치마
R1\tSK-001
R2\tSK-002
; end\x20
"""
TURNS = """\
0\t<CO>\t어서 오세요\tINTRO
1 \t<US> \t코트요\t
2\t<AC>\tCT-001  O_JK-002 x;SE-003
3\t<US>\t좋아요\tUSER_SUCCESS;NEW_TAG
0\t<US>\t셔츠
"""
FASCODE = {"format": "fascode"}


@pytest.fixture
def read(alone, sluice):
    def run(name, text, outputs, refused=False, **options):
        korean = name == "dialogues" or options.get("format") == "fascode"
        content = text.encode("cp949" if korean else "utf-8") if isinstance(text, str) else text
        path = sluice.write("given.txt", content)
        return alone(f"ingest.{name}", {}, outputs, refused=refused, path=path, **options)

    return run


def lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def values(rows):
    return [tuple(row.values()) for row in rows]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (ITEMS, {}),
        (gzip.compress(ITEMS.replace("\n", "\r\n").encode("cp949")), {}),
        (ITEMS.rstrip().encode("utf-8-sig"), {"encoding": "UTF-8"}),
    ],
)
def test_fascode_items(read, content, options):
    first, second = read("items", content, ["items"], **FASCODE, **options)["items"]
    assert first == {
        "item": "BL-001",
        "text": '여유로운 핏\n똠방한 "느낌"\n긴 소매',  # 똠 is in CP949, but not in EUC-KR
        "type": "BL",
        "slot": "T",
        "shape": "여유로운 핏\n긴 소매",
        "material": None,
        "colour": None,
        "mood": '똠방한 "느낌"',
    }
    assert (second["item"], second["text"], second["colour"]) == ("SE-002", "검정", "검정")


def test_only_place_holds_the_order_of_ranked_dialogues(read):
    found = read("requests", RANKED, ["requests", "sets"], **FASCODE)
    assert values(found["requests"]) == [("0", "안녕하세요.\n바지요."), ("1", "치마")]
    assert values(found["sets"])[:6] == [
        ("0", f"KN-001+{trousers}", item, place)
        for trousers, place in [("PT-002", 2), ("PT-005", 3), ("PT-009", 1)]
        for item in ("KN-001", trousers)
    ]
    assert "cut off" not in found.notes
    found = read("requests", RANKED.replace("; end", ""), ["requests"], speakers="user", **FASCODE)
    assert found["requests"][0]["text"] == "바지요."
    assert "may be cut off" in found.notes


def test_training_dialogues(read):
    assert values(read("dialogues", TURNS, ["turns"])["turns"]) == [
        ("d1", "system", "어서 오세요", "INTRO"),
        ("d1", "user", "코트요", None),
        ("d1", "shown", "CT-001 JK-002 SE-003", None),
        ("d1", "user", "좋아요", "USER_SUCCESS;NEW_TAG"),
        ("d2", "user", "셔츠", None),
    ]


def test_json_lines(read):
    items = lines(
        {"id": 7, "text": ["a", "b"], "type": "t", "picture": "x/7.png", "name": "N", "more": 1},
        {"item": "007", "text": "c", "type": None},
    )
    assert values(read("items", items, ["items"])["items"]) == [
        ("7", "a\nb", "t", "x/7.png", "N"),
        ("007", "c", None, None, None),
    ]
    turns = [{"speaker": "bot", "text": "Yes?"}, {"speaker": "User", "text": "Soup"}, "hot"]
    requests = lines(
        {"id": "a", "turns": turns, "ranked": ["z", [7, "b"]], "suits": [7], "unsuited": ["z"]},
        {"id": "b", "text": "Tea", "sets": ["z"]},
    )
    found = read("requests", requests, ["requests", "sets", "judged"], speakers="user")
    assert values(found["requests"]) == [("a", "Soup\nhot"), ("b", "Tea")]
    assert values(found["sets"]) == [
        ("a", "7+b", "7", 2),
        ("a", "7+b", "b", 2),
        ("a", "z", "z", 1),
        ("b", "z", "z", None),
    ]
    assert values(found["judged"]) == [("a", "7", 1), ("a", "z", 0)]


def asking(**keys):
    return lines({"id": "fine", "text": "x"}, {"id": "a", "text": "x", **keys})


FAULTS = [
    ("items", FASCODE, ITEMS + "A\tT\tBL\tF\n", ":6: expected 5 fields"),
    ("items", FASCODE, ITEMS + "A\tT\tBL\tX\ty\n", ":6: the aspect is 'X'"),
    ("items", FASCODE, ITEMS + "BL-001\tT\tBL\tF\ty\n", ":6: the lines of the item 'BL-001'"),
    ("items", FASCODE, ITEMS + "SE-002\tS\tBL\tF\ty\n", ":6: the item 'SE-002' has the type"),
    ("items", FASCODE, ITEMS.encode(), ":1: this is not CP949 text"),
    ("items", {}, "A\tT\tBL\tF\ty\n", "set `format: fascode`"),
    ("items", {}, "\n", "there are no items"),
    ("items", {}, lines({"id": "a"}), ":1: the item 'a' has no `text`"),
    ("items", {}, lines({"id": "a", "text": "x"}) * 2, ":2: the item 'a' is described twice"),
    ("items", {}, lines({"id": "a", "text": ["x" * 600000] * 2}), ":1: the text is longer than 1"),
    ("requests", FASCODE, RANKED[4:], ":1: expected a line such as '; 0'"),
    ("requests", FASCODE, RANKED.replace("R2", "R3"), ":6: the line starts with 'R3'"),
    ("requests", FASCODE, RANKED.replace("; 1\n", ""), ":8: a turn follows the outfits"),
    ("requests", FASCODE, RANKED.replace("; 1", "; 0"), ":8: '0' is the id of an earlier"),
    ("requests", FASCODE, RANKED[: RANKED.index("R2")], "its end: the dialogue '0' ends with"),
    ("requests", {}, asking()[:-3], ":2: the line is not a whole JSON object"),
    ("requests", {}, asking(turns=["y"]), ":2: give `text` or `turns`"),
    ("requests", {}, asking(sets=[["p", "q"], ["q", "p"]]), ":2: set 2: the set 'p+q' is listed"),
    ("requests", {}, asking(sets=[[]]), ":2: set 1: the set has no items"),
    ("requests", {}, asking(ranked=[1.5]), ":2: set 1: an item must be"),
    ("requests", {}, asking(suits=["p"], unsuited=["p"]), ":2: 'p' stands twice"),
    ("dialogues", {}, TURNS + "1\t<XX>\tx\n", ":6: the speaker is '<XX>'"),
    ("dialogues", {}, TURNS + "1 <US> x\n", ":6: expected 3 or 4 fields"),
    ("dialogues", {}, TURNS.replace("0\t<US>", "1\t<US>"), ":5: turn 1 follows turn 3"),
]


@pytest.mark.parametrize(("name", "options", "text", "message"), FAULTS, ids=range(len(FAULTS)))
def test_a_fault_names_its_line_and_cause(read, name, options, text, message):
    assert message in read(name, text, [], refused=True, **options).notes
