"""From a label as a data file has it to words that can stand inside a sentence.

Only capitals change, and a unit or a scale's anchors move. A label that is no noun phrase is quoted, not rewritten.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from betaweight.report.document import Text, spans
from betaweight.report.sentences import quoted

# The patterns are compiled on first use, as data without labels never need them.
_COUNTABLE = "year|month|week|day|hour|minute|second|point|dollar|euro|kilogram|gram|metre|meter|mile"
_ALSO_COUNTED = "unit|percentage point|standard deviation|cigarette|drink|step|calorie|pound|visit|session|word|error"
_SYMBOLS = "kg|mg|cm|mm|km|ms|ml|mL|mmHg|bpm|kcal|EUR|USD|GBP|CHF|CAD|AUD|°C|°F|mg/dL|mmol/L|kg/m2|kg/m²|%"
_UNIT = rf"((?i:{_COUNTABLE})[sS]|{_SYMBOLS})"
_WITH_UNIT = rf"(.+?)(?: \((?:in )?{_UNIT}\)|,? (?i:in) {_UNIT})"
# "Hours worked in weeks" or "growth in months" could mean other things, so "in" counts only after these.
_MEASURED = r"(?i).*\b(age|time|duration|length|height|weight|income|tenure|experience|education|stay),?"
_ANCHORS = r"(.+?) (\([^()]*=[^()]*\)|\(\w+(?:/\w+)+\)|\(\d+ ?(?:-|–|to) ?\d+\))"
_CLAUSE = (
    r"(?i)(how|what|which|who|why|when|where|whether|do|does|did|is|are|was|were|has|have|had|can|could|would|should"
    r"|will|ever|if|i|i'm|my|we|you|r|please) |.*(\?|[,;:] |[.!]$| (is|are|you|your|should)\b)"
)
_ASIDE = r" \([^()]*\)"
_MINOR = "an|and|as|at|but|by|for|if|in|nor|of|off|on|or|per|so|the|to|up|via|vs|yet"
_TITLE_WORD = rf"\([^()]*\)|(?<![^\s“-])(?!(?:{_MINOR})\b)([a-z]{{2,}}(?:['’]s)?)(?![^\s,:?”-])"
_WORD = r"[^\W_]+(?:['’][^\W_]+)?"

# In a label that is all capitals, a word of up to three letters is taken for an acronym unless it is one of these.
_SHORT_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a age ago all an and any are as at bad be by can car day did do end eat few for get go had has he her his how "
        "if in is it job law low may me men my new no nor not now of off old on one or our out own pay per see sex she "
        "so tax the to too try two up use war was way we who why yes yet you",
    )
)
_ACRONYMS = frozenset(re.findall(r"\w+", "adhd aids anova copd covid dass hads mmse panas pisa stai wais wisc"))
_PROPER = frozenset(
    re.findall(
        r"\w+",
        "african american apgar asian australian barthel beck british canadian catholic charlson chinese christian "
        "cronbach dutch edinburgh english european french german gini glasgow hamilton hispanic indian italian "
        "japanese jewish latino likert mahalanobis muslim oxford parkinson pittsburgh protestant raven rosenberg "
        "spanish stroop wechsler alzheimer",
    )
)
# Levels that would read as ordinary words: "the no group".
_ANSWERS = frozenset(("yes", "no", "true", "false", "none", "other", "same", "both", "all", "never", "higher", "lower"))


class Phrase(NamedTuple):
    short: str  # "age"
    full: str  # "age in years"
    unit: str | None = None  # "years", "kg"
    is_quoted: bool = False


def phrase_of(label: str, is_name: bool = False, german: bool = False) -> Phrase:
    """`is_name` marks a column's own name, where the file gives no label. `german` nouns keep their capitals."""
    text = _calmed(label) if shouts(label) else label
    if re.match(_CLAUSE, re.sub(_ASIDE, "", text)) or len(re.sub(_ASIDE, "", text).split()) > 8:
        shown = quoted((text[0].upper() + text[1:] if text != label else text).removesuffix("."))
        return Phrase(shown, shown, is_quoted=True)
    if not german and (not is_name or len(text) > 2):
        text = _uncapitalised(text)
    if (found := re.fullmatch(_WITH_UNIT, text)) and (found[2] or re.fullmatch(_MEASURED, found[1])):
        unit = found[2] or found[3]
        return Phrase(found[1], text, "percentage points" if unit == "%" else unit.lower() if is_word(unit) else unit)
    found = re.fullmatch(_ANCHORS, text)
    return Phrase(found[1] if found else text, text)


def with_unit(phrase: Phrase, unit: str) -> Phrase:
    """A unit that the user gave, which goes before any that the label has."""
    unit = f"{unit}s" if re.fullmatch(f"(?i){_COUNTABLE}|{_ALSO_COUNTED}", unit) else unit
    full = f"{phrase.short} in {unit}" if is_word(unit) else f"{phrase.short} ({unit})"
    return phrase._replace(full=full, unit="percentage points" if unit == "%" else unit)


def is_word(unit: str) -> bool:
    """Whether the unit has a singular, as "years" does and "ms" does not."""
    return re.fullmatch(rf"(?i)({_COUNTABLE}|{_ALSO_COUNTED}|degree|(?-i:[a-z]{{3,}}[^\Waeiosu]))s", unit) is not None


def shouts(label: str) -> bool:
    """One word in capitals may be an acronym, so it takes two."""
    return (
        label.isupper() and " " in label and any(len(word) > 4 and word.isalpha() for word in re.findall(_WORD, label))
    )


def sentence_case(label: str) -> str:
    return label[0] + _calmed(label)[1:] if shouts(label) else label


def titled(title: Text) -> Text:
    """In APA's title case. Words in brackets, and a name such as log_pay, pH or bmi, keep their spelling."""

    def cased(word: re.Match[str]) -> str:
        return word[0].capitalize() if word[1] and (len(word[1]) > 3 or word[1] in _SHORT_WORDS) else word[0]

    if isinstance(title, str):
        return re.sub(_TITLE_WORD, cased, title)
    return [replace(each, text=re.sub(_TITLE_WORD, cased, each.text)) for each in spans(title)]


def level_phrase(level: str, shouted: bool) -> str:
    """`shouted` says that the variable's label is all capitals, so that its levels' capitals mean nothing either."""
    level = " ".join(level.split())
    if shouted and level.isupper():
        level = level[0] + _calmed(level)[1:]
    return level if re.fullmatch(r"[\w.+−-]+", level) and level.casefold() not in _ANSWERS else quoted(level)


def _calmed(text: str) -> str:
    def calm(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word in _PROPER:
            return word.capitalize()
        ordinary = word in _SHORT_WORDS or (len(word) > 3 and re.search("[aeiouy]", word) and word not in _ACRONYMS)
        return word if ordinary and not re.search(r"\d", word) else match[0]

    return re.sub(_WORD, calm, text)


def _uncapitalised(text: str) -> str:
    """Sentence case loses its capital. Title Case may name an instrument, and keeps them all."""
    first, *rest = text.split(" ")
    stem = re.split(r"['’-]", first)[0]
    ordinary = stem.isalpha() and stem.istitle() and len(stem) > 1 and stem.lower() not in _PROPER
    titled = rest and rest[0][:1].isupper() and rest[0][1:2].islower()
    return text[0].lower() + text[1:] if ordinary and not titled else text
