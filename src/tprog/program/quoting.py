"""Writing users' text so that it stays text, in code and in comments."""

from tprog.program.values import Label, Value


def literal(value: Value | Label) -> str:
    """A Python literal on one line, with nothing invisible in it. A marker gives its name."""
    if not isinstance(value, str):
        return repr(value)
    return '"' + visible(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def visible(text: str) -> str:
    """The text with line breaks, controls and other unprintable characters escaped."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
