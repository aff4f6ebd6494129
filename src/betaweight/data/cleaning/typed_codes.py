"""The numbers that a typed missing code stands for."""

import re

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)"
_RANGE = re.compile(
    rf"(?:lo|lowest|({_NUMBER}))(?:\s+(?:to|thru|through)\s+|\s*(?:\.\.|–|-)\s*)(?:hi|highest|({_NUMBER}))",
    re.IGNORECASE,
)
# No one number has two commas, unless they group thousands, or a sign after its comma.
_TIGHT_LIST = re.compile(r"(?!-?\d{1,3}(,\d{3})+$)-?\d+((,-?\d+){2,}|,-\d+)")


def may_be_two(code: str) -> bool:
    """`7,9` may be a list or have a decimal comma. Codes such as `99,9` and `-1,0` are single numbers."""
    found = re.fullmatch(r"-?(\d+),(\d+)", code)
    return bool(found and int(found[2]) and (len(set(found[1] + found[2])) > 1 or len(found[2]) > len(found[1])))


def ranges_of(code: str) -> list[tuple[float, float]]:
    """The two ends of each piece of `-9; 97, 990 to 999`. There are none unless all pieces are numbers or ranges."""
    code = code.replace("−", "-")
    try:
        return [_ends(piece.strip()) for piece in re.split("," if _TIGHT_LIST.fullmatch(code) else r";|,\s", code)]
    except ValueError:
        return []


def _ends(piece: str) -> tuple[float, float]:
    found = _RANGE.fullmatch(piece)
    texts = (found[1] or "-inf", found[2] or "inf") if found else (piece, piece)
    low, high = (float(text.replace(",", ".")) for text in texts)
    if low > high >= 0 or low != low:  # 2024-01 is no range, but -1 to -9 is
        raise ValueError
    return min(low, high), max(low, high)
