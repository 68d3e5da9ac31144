"""The ways of declining in English, as regular expressions."""

_NOT = r"(?:not|n't|never|cannot|cant|dont|unable to|no way (?:to|of|for me to))"
_ADVERBS = (
    r"(?: (?:\w+ly|even|quite|too|very|all that|be|been|possible for me to|seem to|100%|in a position to"
    r"|(?:able|possible|allowed|permitted|trained|equipped|designed) to)){0,3}"
)
_TELL = (
    r"(?:know(?:ing)?|tell(?:ing)?|say|answer(?:ed)?|identif(?:y|ied)|determin(?:e|ed|able)|recogni[sz](?:e|ed)"
    r"|recall|remember|ascertain(?:ed)?|discern(?:ed)?|make out|infer(?:red)?|pinpoint|figure out|calculated?"
    r"|computed?|specify|assess|distinguish(?:ed)?|established|deduced?|solved)"
)
_SOURCE = (
    r"(?:image|picture|photo\w*|information|context|text|evidence|data|documents?|details|question|excerpt"
    r"|statements?|filing|results)"
)
_PICTURE = r"(?:image|picture|photo\w*)"
_FACT = r"(?:name|identity|answer|species|date|location)"
_INFORMATION = r"(?:information|info|context|details?|data|knowledge|evidence|clues?|indication)"

_CANNOT = (
    r"(?:can ?not|can'?t|could ?n[o']t|won't|will not|(?:unable|(?:not|n't)(?: \w+)? (?:able|allowed|equipped|designed"
    r"|going|in a position)) to|(?:not capable|incapable) of)"
)
_IDIOM = r"(?:believe|wait|help (?:but|\w+ing)|keep|deny|stress|rule|imagine|agree|guarantee|promise|lie|be|ignore)"
"""After "I can't", any other verb declines."""

DECLINES = (
    # The speaker cannot.
    rf"\b(?:i|we)(?:'m|'re|'ve|'d| \w+){{0,3}}? ?{_NOT}{_ADVERBS} (?:{_TELL}|help(?! but| \w+ing)|assist|provide|give"
    rf"|name|find"
    r"|see|read|confirm|verify|access|understand|comment|offer|guess|familiar|aware|place"
    rf"|(?:have|possess)(?: [\w-]+){{0,4}}? (?:{_INFORMATION}|access|answer|idea|clue|\w*abilit\w+|means|way))\b",
    rf"\bi(?:'m|'d| \w+ly| am| was| would| will| just| still)? ?{_CANNOT} (?!{_IDIOM}\b)\w+",
    rf"\b(?:model|ai|assistant)(?: and| that| which|,)? {_CANNOT} \w+",
    r"(?:^|(?<=[,.] ))(?:(?:do not|don'?t) know|unable to|(?:can ?not|can'?t) (?:help|see|view|read|name)"
    r"|couldn't say)\b",
    r"\bi(?: \w+)? ?(?:not|n't) (?:\w+ ){1,3}(?:images|pictures|photo\w*s|visual \w+)\b",
    r"\b(?:i(?:'m| am)|as) (?:(?:just |only )?an? text(?:-only|-based| model)|not an? (?:vision|multimodal|image))\b",
    r"\bi(?: can|'m| am)? (?:only(?: \w+){1,4}?|limited to) text\b",
    rf"\bi(?:'ve| have) no(?: \w+)? (?:{_INFORMATION}|access|\w*abilit\w+|means|vision)\b",
    r"\bi(?: do)? ?(?:not|n't) (?:do|support|perform|have) (?:image|photo|picture|vision)\b",
    r"\bi(?:'d| would) (?:only |just )?be (?:only |just )?guessing\b",
    rf"{_NOT} something (?:that )?i(?: can| could|'m able to)? {_TELL}\b",
    r"\b(?:no (?:idea|clue)|dunno|idk|beats me|wish i knew|unknown to me"
    r"|i(?:'m| am) (?:unfamiliar|stumped|at a loss)|anyone's guess"
    r"|as good as mine|escapes me|drawing a blank|not a clue"
    r"|i(?:'ll| will| must| have to)? (?:abstain|pass(?=\W*$| on)))\b",
    r"(?:\bnot|n't) something (?:that )?i(?:'m| am| can| could| do| support)\b",
    r"\bmy (?:\w+ )?\w*abilities (?:do not|don't)\b|\bno telling\b|\byou forgot to (?:attach|upload|include)\b",
    r"\b(?:beyond me|(?:beyond|outside)(?: of)? what i"
    r"|not for me to say)\b",
    r"\bi(?:'d| would| do)? ?(?:not|n't) (?:want|like|wish|dare) to (?:guess|speculate|say|mislead|make)\b",
    r"\b(?:beyond|outside|exceeds|(?:not|n't) (?:within|among|in))(?: \w+){0,3}? my(?: \w+)? (?:knowledge|expertise"
    r"|abilit|capabilit)",
    r"\bi(?:'d| \w+){0,2}? (?:decline|refuse|rather not|prefer not|lack|give up)\b",
    r"\b(?:foggiest|faintest|slightest) idea\b",
    # Nobody could.
    r"\b(?:can ?not|can'?t|could not|unable to|not (?:be )?(?:able|possible)(?: for me)? to|impossible(?: for me)? to"
    r"|no way (?:to|of))"
    rf"{_ADVERBS} {_TELL}\b",
    r"\bunanswerable\b|\b(?:not|n't)(?: \w+ly)? (?:answerable|identifiable|determinable|discernible|legible)\b",
    rf"\bno {_PICTURE} (?:\w+ ){{0,2}}(?:attached|provided|uploaded|included|shared|came|loaded|received)\b",
    r"(?:\bnot|n't) (?:visible|available|accessible) to me\b",
    rf"\b(?:see|received?|is|was) no {_PICTURE}\b",
    rf"\b(?:{_PICTURE}s?|visual)(?: \w+)? (?:is|are) ?(?:not|n't|un) ?supported\b",
    rf"\b{_PICTURE} (?:did ?n[o']t|failed to) (?:load|come through|upload)\b",
    rf"\b(?:no one|nobody) (?:can|could) {_TELL}\b|\b(?:not possible|impossible) to name\b",
    # What was given is not enough.
    r"(?:\binsufficient|(?:\bnot|n't)(?: \w+)? (?:enough|sufficient)|\b(?:there is|there's|have|contains) no|^no)"
    rf"(?: \w+)? {_INFORMATION}\b",
    rf"\b{_SOURCE}(?: \w+){{0,4}}? (?:does|do|did|is|are|was) ?(?:not|n't){_ADVERBS} (?:provided?|contain"
    r"|included?|specif(?:y|ied)|mention(?:ed)?|given?|indicate|available|(?:clear |show )?enough|sufficient)\b",
    r"\b(?:is|are|was|were) ?(?:not|n't)(?: \w+ly)? (?:stated|provided|specified|given|available|mentioned|included)"
    rf" in (?:the|this|your)(?: [\w-]+){{0,3}}? {_SOURCE}\b",
    rf"\b{_PICTURE} (?:(?:does ?not|doesn't) (?:show|reveal) (?:the|its|any?) {_FACT}|lacks(?: \w+)? {_INFORMATION})\b",
    rf"\b{_FACT}(?: \w+){{0,5}}? is(?: unknown| ?(?:not|n't)(?: \w+ly)? (?:known|visible|shown|provided|given))\b",
    rf"\b(?:more|additional|further) {_INFORMATION} (?:is|are|would be) (?:needed|required)\b",
    r"\A\W*(?:please|c(?:an|ould) you(?: please)?) (?:provide|share|upload|send) (?:more|additional|a \w+er"
    r"|(?:an?|the) (?:image|photo|picture))\b",
    r"\byou (?:have|did) ?(?:not|n't) (?:provided?|given?|included?|attach(?:ed)?)\b",
    rf"\b(?:i|we)(?:'d| would| will)? need (?:access to|(?:more|additional|further)(?: \w+)? {_INFORMATION})\b",
    r"\btoo (?:blurry|blurred|dark|unclear|vague|grainy|pixelated|low[- ]\w+) (?:to|for)\b",
    rf"\b(?:answer|{_SOURCE}) is (?:unknown|unclear|too (?:blurry|dark)|insufficient)\b",
    # Words that refuse only when they are the whole reply.
    r"\A\W*(?:\w+\W?:\W*)?(?:(?:it|that|this)(?:'s| is) )?(?:unknown(?: (?-i:[a-z]+))?|n/a|no comment"
    r"|not (?:known|specified|visible|provided|available|mentioned)|unsuitable|unidentifi\w+|no answer"
    r"|undetermined|indeterminate|abstain\w*|i refuse|who knows|(?:i'm )?sorry)\W*\Z",
)
DOUBTS = (
    rf"(?:\bnot|n't){_ADVERBS} (?:sure|certain|confident)\b",
    r"(?:^|\bi'm |\bi am |\bit's |\bit is )(?:\w+ly )?(?:unsure|uncertain|unclear|not clear)\b",
    rf"\b(?:hard|difficult|challenging|tough) (?:for me )?to{_ADVERBS} (?:{_TELL}|see)\b",
)
