"""Formats that are recognised only so that the refusal can name them."""

import re

from tprog.data.read.text import Source
from tprog.support.errors import TprogError

_CSV = "Save it as CSV or JSON Lines."
_UNPACK = "Unpack it, and name the files or their folder."
_BY_BYTES = (
    (rb"(?s).{257}ustar", "a tar archive in place of a file", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive", _UNPACK),
    (rb"SQLite format 3\0", "an SQLite database", _CSV),
    (rb"%PDF-", "a PDF document", _CSV),
    (rb"\x80[\x02-\x05]", "a Python pickle", _CSV),
    (rb"\x93NUMPY|\x89HDF", "a NumPy or HDF5 file", _CSV),
    (rb"x\x9c", "zlib data, such as spaCy's DocBin", "Write each Doc.to_json() on a line."),
)
# Each pattern is matched at the start of the first lines.
_BY_TEXT = (
    (r"(?i)(\s*+%.*+)*+\s*+@relation\s(?s:.*)\n\s*+@attribute\s", "Weka's ARFF", _CSV),
    (r"(?s)(.*\n)?(nlu:\s|- intent: )", "Rasa's YAML", _CSV),
    (r"## intent:", "Rasa's Markdown", _CSV),
    (r"(---\n|(#.*+\n|\n)*+)([\w-]++:\n *+)?- [\w-]++: .*+\n ++[\w-]++:", "YAML", _CSV),
    (r"(?i)\s*+<(\?xml|!doctype|html)\b|(\s*+<(\w++) \w++=.*</\3>\n){3}", "XML or HTML", _CSV),
    (r"\{\\rtf", "an RTF document", _CSV),
    (
        r"(\s*+(--|/\*|SET |PRAGMA |BEGIN|DROP ).*+)*+\s*+(INSERT INTO|CREATE TABLE) (?s:.*);\n",
        "SQL",
        _CSV,
    ),
    (r"""\s*+\[?(\s*+(\{'.*': .*\}|\(['"].*['"], .*\))[,\]]*+\n){2}""", "Python's notation", _CSV),
    (r"(?s)(.*\n)?\[\[\w++\]\]\n\w++ = ", "TOML", _CSV),
    (r"(---\n)?[\w-]++:\n( *+- .*+\n)++\n*+[\w-]++:\n *+- ", "YAML", _CSV),
    (r"#FORMAT=WebAnno", "WebAnno TSV", "Export it as CoNLL 2002 or CoNLL-U."),
    (r"\d++\|t\|.*+\n\d++\|a\|", "PubTator", "Convert it to brat or CoNLL."),
    (r"([-+\d.,]++( (qid|\d++):[-+\d.e]++){2,}+ *+\n){3}", "LIBSVM features", "Give the texts."),
    (r"([-+\d.]++( [\d.]++)?+( '\S*+)?+ \|\w*+ .*+\n){3}", "Vowpal Wabbit's input", _CSV),
    (r"(\( ?(\d|ROOT|TOP|S)? ?\([\dA-Z].*\)\n){2}", "a treebank in brackets", _CSV),
    (r'(?s)\s*+[\[{].{0,500}"paragraphs"\s*+:\s*+\[', "SQuAD's or spaCy 2's JSON", _CSV),
    (r'\s*+\[?\s*+\{\s*+"(messages|conversations)"\s*+:\s*+\[\s*+\{', "a log of chats", _CSV),
)


def refuse(source: Source) -> None:
    """Raise if the file is in one of these formats."""
    found = next((each for each in _BY_BYTES if re.match(each[0], source.start)), None)
    head = "" if found else "\n".join(source.head[:200]) + "\n"
    if known := found or next((each for each in _BY_TEXT if re.match(each[0], head)), None):
        raise TprogError(
            f"{source.report.name} is {known[1]}, which tprog does not read. {known[2]}"
        )
