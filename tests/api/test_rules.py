"""Rules as people type and save them."""

import warnings

import pytest
from msgspec.structs import replace

import tprog
from tprog.support.errors import TprogError, TprogWarning

ROWS = [
    (f"{text} {filler}", label)
    for filler in ("today", "again", "please", "thanks", "a lot", "now , too")
    for text, label in [
        ("must I sign for the parcel", "delivery"),
        ("the parcel is late #fail", "delivery"),
        ("I can’t pay the café", "billing"),
        ("refund order # 5 of 1,000", "billing"),
        ("my e-mail is a 5* re\u0301sume\u0301", "C# account"),
    ]
]


def learn(rules, rows=ROWS, **options):
    options = {"tokenize": "words", "test": "none", "jobs": 1, **options}
    return tprog.learn(rows, rules=rules, **options).program


def understood(rules, **options):
    with warnings.catch_warnings(action="error", category=TprogWarning):
        return learn(rules, **options).provenance.settings["rules"]


def test_an_untidy_file_gives_the_program_of_a_clean_one():
    typed = [
        "#from support",
        "#",
        "## parcel -> billing",
        "#ignore: parcel",
        'Ignore : a, "please";thanks # too common -> drop',
        "\u200b",
        '"sign for" → Delivery # was -> billing',
        "“late”=>'billing' #why not",
        "\ufeffrefund\u200b\t-->\xa0c# ACCOUNT\n",
    ]
    clean = ["ignore: a please thanks", "sign for -> delivery", "late -> billing"]
    clean.append("refund -> C# account")
    assert understood(typed) == clean
    assert learn(typed).to_python() == learn(clean).to_python()


def test_signs_that_the_data_holds_stand_for_themselves():
    rules = ["#fail -> billing", "order # 5 -> delivery", "5* -> billing", "ignore: , - #"]
    assert understood(rules) == rules
    rules = ["ignore: #fail e-mail 1,000"]
    assert understood(rules, tokenize="whitespace") == rules


def test_a_phrase_matches_either_apostrophe_and_the_accents_of_the_data():
    program = learn(["can't pay -> delivery", "résumé -> billing"])
    texts = ["I can’t pay the café", "I can't pay the café", ROWS[4][0]]
    assert program.predict(texts) == ["delivery", "delivery", "billing"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_is_decoded_as_data_is(tmp_path, encoding):
    path = tmp_path / "rules.txt"
    path.write_bytes("ignore: café\r\n“can’t pay” -> delivery\r\n".encode(encoding))
    assert understood(path) == ["ignore: café", "can’t pay -> delivery", "can't pay -> delivery"]


def test_a_file_that_is_missing_or_no_text_is_refused(tmp_path):
    path = tmp_path / "rules.doc"
    with pytest.raises(TprogError, match=r"Cannot read .*rules.doc"):
        learn(path)
    path.write_bytes(bytes(range(256)) * 4)
    with pytest.raises(TprogError, match=r"rules.doc is not plain text. Save it as UTF-8"):
        learn(path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("small print", "is neither"),
        ("parcel ->", "is neither"),
        ("parcel -> biling", "Did you mean 'billing'"),
        ("refund* -> billing", "no wildcard"),
        ("ignore: thank*", "no wildcard"),
        ("ignore: can't", "only single tokens"),
        ('ignore: "a lot"', "only single tokens"),
        ("ignore: a #too common", "A comment begins with '# '"),
        ("ignore: a , please", "quote it"),
        ("ignore: # nothing yet", "no word follows"),
        ("ignore: a -> billing", "takes no label"),
        ("'ignore: a' -> billing", "cannot begin with"),
        ("\u200b -> billing", "invisible"),
        ("\u00ad -> billing", "invisible"),
        ("#sign for -> delivery", "a comment or a hashtag"),
        ("CAN’T PAY -> delivery", "phrase of line 1 a second label"),
        ("Today -> billing", "that line 2 ignores"),
    ],
)
def test_a_line_that_is_unclear_is_refused_with_its_place(tmp_path, line, message):
    path = tmp_path / "rules.txt"
    path.write_text(f"can't pay -> billing\nignore: today\n\n{line}\n", encoding="utf-8")
    with pytest.raises(TprogError, match=f"rules.txt, line 4: .*{message}"):
        learn(path)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["ignore: a plaese"], r"no training text holds 'plaese' \(line 1\)\."),
        (["", "refund, pay -> billing"], r"holds 'refund, pay' \(line 2\)"),
        (["today the -> billing"], "holds 'today the'"),
        (["ignore: b c d f g h j"], "and 2 more"),
        (["parcel -> delivery", "the parcel -> billing"], "line 2: .* holds that of line 1"),
    ],
)
def test_a_rule_that_may_do_nothing_is_warned_of(rules, message):
    with pytest.warns(TprogWarning, match=message):
        learn(rules)


def test_saved_rules_are_read_to_the_letter():
    program = learn(None)
    rules = ['"late" -> billing', "refund* -> delivery", "ignore: e-mail"]
    saved = program.replace(provenance=replace(program.provenance, settings={"rules": rules}))
    with pytest.warns(TprogWarning, match="learned afresh"):
        again = learn(None, init=saved, max_entries=500)
    assert again.provenance.settings["rules"] == rules
    assert again.variable("rule_word").vocabulary == ('"', "late", "refund", "*")
    with pytest.raises(TprogError, match=r"The saved rule .* Give --rules a file without it"):
        learn(None, [row for row in ROWS if row[1] != "billing"], init=saved)


def test_init_goes_on_under_the_same_untidy_file(tmp_path):
    path = tmp_path / "rules.txt"
    path.write_text('"can\'t pay" => Delivery # for now\n')
    first = learn(path)
    assert understood(path, init=first) == understood(None, init=first)
