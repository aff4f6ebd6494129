"""Whatever is typed gives a result or an InputError."""

import re
from pathlib import Path
from random import Random

import pytest

from betaweight.data.source import ReadOptions
from betaweight.errors import IncompleteRun, InputError
from betaweight.spss import command_names, run_syntax
from betaweight.spss.functions import FUNCTIONS, SPELLINGS

ORACLE = (Path(__file__).parents[1] / "oracles" / "spss_transformations.sps").read_text("utf-8")
DATA, *TRANSFORMATIONS = re.split(r"^\* Case: .+$", ORACLE, flags=re.M)
OTHERS = [
    "SAVE TRANSLATE OUTFILE='y.csv' /CELLS=LABELS /FIELDNAMES VALUE=LABELS /MISSING=RECODE /ENCODING='1252' "
    "/TEXTOPTIONS DELIMITER=';' DECIMAL=COMMA.\nGET DATA /TYPE=TXT /FILE='y.csv' /FIRSTCASE=3 /VARIABLES=i A2 j AUTO.",
    "GET DATA /TYPE=TXT /FILE='analysis.sps' /ENCODING='UTF8' /DELCASE=VARIABLES 2 /IMPORTCASE=FIRST 4 "
    "/DATATYPEMIN PERCENTAGE=60 /LEADINGSPACES IGNORE=YES /MULTIPLESPACES IGNORE=YES /VARIABLES=x AUTO y F2.",
    "SAVE OUTFILE='x.sav' /KEEP=a b s /RENAME=(a=z) /UNSELECTED=DELETE.\nGET FILE='x.sav' /DROP=b.",
    "SAVE TRANSLATE OUTFILE='x.csv' /TYPE=CSV /FIELDNAMES.\nCD 'C:\\data'.\nFILE HANDLE h /NAME='x.csv'.\nGET FILE=h.",
    "DATASET NAME one.\nDATASET COPY two.\nDATASET DECLARE three.\nDATASET ACTIVATE two.\nDATASET CLOSE ALL.",
    "GET DATA /TYPE=TXT /FILE='analysis.sps' /DELIMITERS=' ' /QUALIFIER='\"' /FIRSTCASE=6 /VARIABLES=x F2 y AUTO z A3.",
    "GET DATA /TYPE=TXT /FILE='analysis.sps' /ARRANGEMENT=FIXED /FIXCASE=1 /VARIABLES=/1 x 0-1 F2.0 y 2-3 2X.",
    "GET DATA /TYPE=XLSX /FILE='x.xlsx' /SHEET=NAME 'a' /CELLRANGE=RANGE 'A1:B9' /READNAMES=ON.",
    "VARIABLE LABELS a 'A' b 'B' /c 'C'.\nADD VALUE LABELS a b 1 'x' 2 'y' /s 'dk' 'z'.\nVARIABLE LEVEL a (NOMINAL).",
    "FORMATS a (F4.1) /b (ADATE10).\nWEIGHT BY b.\nSPLIT FILE LAYERED BY p s.\nFILTER BY q.\nUSE ALL.\nEXECUTE.",
    "VARSTOCASES /MAKE x 'X' FROM a b c p /INDEX=i(2) j(2) /ID=who /COUNT=n /NULL=KEEP /KEEP=s q.",
    "CASESTOVARS /ID=s /INDEX=id /VIND ROOT=in /COUNT=n /RENAME a=z /GROUPBY=INDEX /SEPARATOR='_' /DROP=t.",
    "APPLY DICTIONARY FROM * /SOURCE VARIABLES=a /TARGET VARIABLES=b s z /NEWVARS /VARINFO MISSING VALLABELS=MERGE.",
    'GGRAPH /FITLINE TOTAL=YES.\nBEGIN GPL\nDATA: a=col(source(s), name("a"))\nELEMENT: point(position(a*a))\nEND GPL.',
    "ALTER TYPE t (F8.2) a (A5) ALL (A=AMIN + 10%) /PRINT NONE.",
    "SPSSINC CREATE DUMMIES VARIABLE=p s ROOTNAME1=x y ROOTNAME2=z /OPTIONS MACRONAME1='!x !y'.\nCOUNT n = !y (1).",
    "UNIANOVA a BY p /SAVE=PRED RESID(r).\nSET DECIMAL=COMMA SEED=4.\nOMS /DESTINATION OUTFILE='o.sav'.",
]
ANALYSES = [
    "FREQUENCIES a s (1 2) /STATISTICS ALL /NTILES 4 /PERCENTILES 5 /FORMAT DFREQ LIMIT(9) /HISTOGRAM NORMAL MIN(1).",
    "EXAMINE a b BY p BY s /ID t /PERCENTILES(5, 50) ROUND /STATISTICS EXTREME(2) /PLOT ALL /CINTERVAL 90.",
    "MEANS a b BY p s BY q / c /CELLS ALL /STATISTICS ALL.\nGRAPH /SCATTERPLOT(OVERLAY)=a b WITH c id (PAIR) BY s.",
    "T-TEST GROUPS=p(0 1) /VARIABLES=a b /PAIRS=a b WITH c id (PAIRED) /ES DISPLAY(TRUE) /CRITERIA=CI(.9).",
    "ONEWAY a id BY b /STATISTICS ALL /POLYNOMIAL 2 /CONTRAST 1 -1 /POSTHOC SNK T2 DUNNETT(1) ALPHA(.1) /ES OVERALL.",
    "REGRESSION /DESCRIPTIVES ALL /STATISTICS ALL CI(90) /CRITERIA PIN(.5) POUT(.6) MAXSTEPS(3) /DEPENDENT id "
    "/METHOD=STEPWISE a b c /RESIDUALS DEFAULTS ID(s) /CASEWISE ALL SRESID COOK /SAVE FITS MCIN ZPRED(z).",
    "REGRESSION /VARIABLES=id TO q /MISSING PAIRWISE INCLUDE /ORIGIN /DEPENDENT id a /ENTER b /TEST (c) (p) /REMOVE b.",
    "REGRESSION /SELECT id LT 11 /REGWGT=id /MISSING MEANSUB /STAT ALL /DEP a /BACKWARD b c /SAVE PRED DFBETA /CASE.",
    "BOOTSTRAP /VARIABLES TARGET=id INPUT=a /CRITERIA NSAMPLES=100 CITYPE=BCA.\nREGR /DEP id /ENTER a /FORWARD b.",
    "REGRESSION /DEP id /ENTER p /SCATTERPLOT (*ZRESID, b) /PARTIALPLOT ALL /OUTFILE CORB('m.sav').\nGET FILE='m.sav'.",
    "DESCRIPTIVES a (za) b TO t /SAVE /STATISTICS=ALL /SORT=NAME (D) /MISSING=LISTWISE.",
    "CORRELATIONS a b WITH c p /PRINT=ONETAIL NOSIG /STATISTICS ALL.\nPARTIAL CORR id a BY b c (1) /MISSING ANALYSIS.",
]
SETTINGS = [
    "",
    "",
    "",
    "WEIGHT BY b.",
    "SORT CASES s.\nSPLIT FILE BY p.",
    "SELECT IF id < 5.",
    "COMPUTE a = id * 1e30.",
]
WORD = re.compile(r"'[^'\n]*'|[\w$#.]*[\w$#]|\s|.")
ODD = [
    "0",
    "-1",
    "1e308",
    "1e-320",
    "1e999",
    "99999999999",
    ".5",
    "''",
    "'",
    "é",
    "\x00",
    "#x",
    "$CASENUM",
    "`",
    "\n\n",
]
VOCABULARY = sorted({*WORD.findall(" ".join([*TRANSFORMATIONS, *OTHERS, *ANALYSES])), *command_names.RUN})
NUMBERS = ["a", "b", "c", "id", "$SYSMIS", "$CASENUM", "0", "1", "-2.5", "12", "1e308", "1e-320", "3e9", "LAG(a)", "#k"]
ARGUMENTS = {"unit": ["'years'", "'days'", "'closest'"], "format": ["F8.2", "N3", "F1.9", "ADATE10", "TIME8", "DOT5"]}


def analysis(random):
    changed = mutated(random, ANALYSES) if random.random() < 0.7 else DATA + random.choice(ANALYSES)
    return changed.replace(DATA, DATA + random.choice(SETTINGS) + "\n")


def mutated(random, examples=None):
    commands = (
        random.choice(examples or random.choice([TRANSFORMATIONS, OTHERS, OTHERS])).strip().splitlines(keepends=True)
    )
    start = random.randrange(len(commands)) if random.random() < 0.5 else 0
    words = WORD.findall("".join(commands[start : start + 8]))
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        at = random.randrange(len(words) + 1)
        new = random.choice([[], [random.choice(ODD)], [" ", random.choice(VOCABULARY), " "], words[at - 3 : at]])
        words[at : at + random.choice([0, 1, 1, 3])] = new
    return DATA + "".join(words)


def expression(random, kind, depth):
    """One that is well formed, so that it reaches the arithmetic."""
    if kind in ARGUMENTS:
        return random.choice(ARGUMENTS[kind])
    if depth == 0 or random.random() < 0.2:
        return random.choice(["s", "t", "''", "'é '", "'1/2/33'", "LAG(s)"] if kind == "text" else NUMBERS)
    if kind != "text" and random.random() < 0.3:
        operator = random.choice(["+", "-", "*", "/", "**", "AND", "OR", "<", "="])
        return f"({expression(random, 'number', depth - 1)} {operator} {expression(random, 'number', depth - 1)})"
    name = random.choice(
        [typed for typed, own in SPELLINGS.items() if (FUNCTIONS[own].gives == "text") == (kind == "text")]
    )
    function = FUNCTIONS[SPELLINGS[name]]
    takes = map(function.wants, range(random.randint(function.least, function.most or 5)))
    return f"{name}({', '.join(expression(random, each, depth - 1) for each in takes)})"


def generated(random):
    number, text = expression(random, "number", 3), expression(random, "text", 3)
    start = "DATA LIST LIST /id a b c * s t (A4).\nBEGIN DATA\nEND DATA.\n" if random.random() < 0.05 else DATA
    return f"{start}COMPUTE #k = #k + 1.\nCOMPUTE x = {number}.\nCOMPUTE y = {text}.\nSELECT IF x > 0 OR y > 'a'."


def survives(path):
    try:
        results, whole = run_syntax(path, None, read_options=ReadOptions(), save_folder=None), True
    except IncompleteRun as error:
        results, whole = error.results, False
    except InputError:
        return False
    assert results.to_json()
    assert repr(results)
    return whole


@pytest.mark.parametrize(("make", "count"), [(mutated, 300), (generated, 80), (analysis, 120)])
def test_any_syntax_gives_a_result_or_an_input_error(make, count, syntax_file):
    ran = sum(survives(syntax_file(make(Random(seed)))) for seed in range(count))
    assert count / 10 < ran < count  # both outcomes are reached
