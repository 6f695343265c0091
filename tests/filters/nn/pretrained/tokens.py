"""Makes tokens.json with Transformers: python tests/filters/nn/pretrained/tokens.py"""

import json
import tempfile
from pathlib import Path

from transformers import BertTokenizer

VOCABULARY = """[UNK] [PAD] [SEP] [CLS] [MASK] a b i un ##a ##b ##able ##aff ##affable coat ##s Coat
cafe café Café 코트 ##를 ##요 주세 漢 字 ##字 , . ! $ [ ] # ## ' - 。 € ##€
SEP sep οδοσ οδος ß 1 ##2 b
\u110f\u1169 ##\u1110\u1173 i\u0307 \u0130 \u8c48 \U0001f457 extraordinarily"""
TEXTS = [
    *["", " \t\r\n", "unaffable coats", "unaffablex coat", "Coat, COAT. coat!", "a$b-a'b ##a"],
    *["Café cafe\u0301 CAFÉ", "코트를 주세요", "코트", "漢字 a漢b 。a \uf900", "€ a€ 12 ß"],
    *["a[SEP]b [sep] [MASK][CLS] [SEP [UNK]", "[S\u200bEP]", "ΟΔΟΣ οδος", "\u0130 I"],
    *["a\x00b a\ufffdb a\u200bb a\ue000b a\x0bb a\x85b a\x7fb", "a\xa0b\u3000a\u2028b"],
    *["\U0001f457\ufe0f \U0001f457", "a\u2e55b a\u166db a\u0378b", "\u0301 \u2260 \u037e"],
    *["a" * 100, "a" * 101 + " b", "extraordinarily extraordinarilys"],
]
SETTINGS = [
    {"do_lower_case": False},
    {"do_lower_case": True},
    {"do_lower_case": True, "strip_accents": False},
    {"do_lower_case": False, "strip_accents": True, "tokenize_chinese_chars": False},
]


def case(settings):
    files = {
        "vocab.txt": "\n".join(VOCABULARY.split()),
        "tokenizer_config.json": json.dumps(settings),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        tokenizer = BertTokenizer.from_pretrained(folder)
    return {"files": files, "ids": tokenizer(TEXTS, add_special_tokens=False)["input_ids"]}


expected = {"texts": TEXTS, "cases": [case(settings) for settings in SETTINGS]}
Path(__file__).with_suffix(".json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
