"""The verdict in what a language model wrote. What could be read two ways is no verdict."""

import re

from vidk_metrics.reasoning import final_text

_WORD = r"(correct|wrong|incorrect|refusal|general)"
_LABEL = r"(?:(?:the|my|final|overall) )*(?:verdict|grade|judge?ment|label|result|classification|decision)(?: is)?"
_ALONE = re.compile(rf"(?:(?:{_LABEL}|(?:final )?answer) ?[:=-]? ?)?{_WORD}[.!]?", re.IGNORECASE)
_STATED = re.compile(rf"(?:^|[.{{,] ?){_LABEL} ?[:=]? ?{_WORD}(?=[.!,}}]| ?$)", re.IGNORECASE)
_OPENS = re.compile(rf"{_WORD.upper()}(?:[.:]| [-–—(])")
_CLOSES = re.compile(rf"(?:[.:,] |\b(?:so|therefore|thus|hence|(?:reply|it) is) ){_WORD.upper()}[.!]?$")
_SHOUTED = re.compile(rf"\b{_WORD.upper()}\b")
_MARKUP = re.compile(r"```\w*(?=\n)|</?(?:verdict|answer)>|\\boxed|\\text\w*|[*`#\[\]]")
_JSON_FIELD = re.compile(rf'"({_LABEL})"\s*:\s*"{_WORD}"', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"\n]*\s[^"\n]*"|“[^”\n]*\s[^”\n]*”')


def parse(output: str) -> str | None:
    """`correct`, `wrong`, `refusal` or `general`. A verdict inside a quotation is the reply's, and decides nothing."""
    text = final_text(output)
    if not isinstance(text, str):
        return None
    text = _JSON_FIELD.sub(r"\n\1: \2\n", text)
    text = _MARKUP.sub("", _QUOTED.sub("…", text))
    lines = [" ".join(line.split()).strip("\"'{} ") for line in text.splitlines()]
    if not (lines := [line for line in lines if line]):
        return None
    found = [_OPENS.match(lines[0]), _CLOSES.search(lines[-1]), *map(_ALONE.fullmatch, lines)]
    found += [match for line in lines for match in _STATED.finditer(line)]
    stated = {match[1].lower() for match in found if match}
    if stated and not _ALONE.fullmatch(lines[-1]):  # a last line of its own outranks the words weighed before it
        stated |= {word.lower() for word in _SHOUTED.findall(text)}
    # "Incorrect" is not a word of the rubric's, and is true of a refusal too.
    return stated.pop() if len(stated) == 1 and stated != {"incorrect"} else None
