"""The names of SPSS's commands, and how each kind is treated."""

from collections.abc import Sequence
from functools import cache, lru_cache

from betaweight.spss.tokens import abbreviates


def _names(text: str) -> tuple[str, ...]:
    return tuple(" ".join(name.split()) for name in text.split(","))


# Where an abbreviation fits several commands, the first listed wins.
RUN = _names("""
    COMPUTE, IF, DO IF, ELSE IF, ELSE, END IF, RECODE, AUTORECODE, COUNT, DO REPEAT, END REPEAT, NUMERIC, STRING,
    SORT CASES, RENAME VARIABLES, DELETE VARIABLES, EXECUTE, VARIABLE LABELS, VALUE LABELS, ADD VALUE LABELS,
    MISSING VALUES, VARIABLE LEVEL, FORMATS, FILTER, USE, SELECT IF, TEMPORARY, WEIGHT, SPLIT FILE,
    AGGREGATE, RANK, MATCH FILES, ADD FILES, VARSTOCASES, CASESTOVARS, ALTER TYPE, SPSSINC CREATE DUMMIES,
    VECTOR, LOOP, END LOOP, BREAK, BOOTSTRAP, APPLY DICTIONARY,
    GET, GET DATA, GET STATA, GET SAS, IMPORT, DATA LIST, BEGIN DATA, NEW FILE, CD, FILE HANDLE,
    DATASET NAME, DATASET ACTIVATE, DATASET CLOSE, DATASET COPY, DATASET DECLARE,
    SAVE, SAVE TRANSLATE, CACHE, PRESERVE, RESTORE, FINISH
""")

# These read the cases, so they carry out waiting transformations and use up TEMPORARY and BOOTSTRAP.
# Those that the runner has no handler for are skipped. A fault in one leaves the data as they were.
PROCEDURES = _names("""
    REGRESSION, DESCRIPTIVES, CORRELATIONS, PEARSON CORR, PARTIAL CORR,
    FREQUENCIES, CROSSTABS, MEANS, EXAMINE, T-TEST, ONEWAY, ANOVA, UNIANOVA, GLM, MANOVA, MIXED, VARCOMP, GENLIN,
    GENLINMIXED, GENLOG, LOGLINEAR, HILOGLINEAR, LOGISTIC REGRESSION, NOMREG, PLUM, PROBIT, COXREG, KM, SURVIVAL,
    NPAR TESTS, NPTESTS, NONPAR CORR, RELIABILITY, FACTOR, CLUSTER, QUICK CLUSTER, TWOSTEP CLUSTER, DISCRIMINANT,
    PROXIMITIES, ALSCAL, PROXSCAL, PREFSCAL, CORRESPONDENCE, MULTIPLE CORRESPONDENCE, ANACOR, HOMALS, PRINCALS,
    OVERALS, CATPCA, CATREG, CURVEFIT, NLR, CNLR, WLS, 2SLS, LINEAR, QUANTILE REGRESSION, TREE, KNN, MLP, RBF,
    NAIVEBAYES, ROC, ROC ANALYSIS, GRAPH, GGRAPH, IGRAPH, XGRAPH, PPLOT, PLOT, TSPLOT, CASEPLOT, SPCHART, ACF, PACF,
    CCF, SPECTRA, SEASON, ARIMA, AREG, EXSMOOTH, TSMODEL, TSAPPLY, CTABLES, TABLES, SUMMARIZE, OLAP CUBES, REPORT,
    LIST, CODEBOOK, MULT RESPONSE, RATIO STATISTICS, PROPORTIONS, MVA, MULTIPLE IMPUTATION, DETECTANOMALY,
    VALIDATEDATA, COMPARE DATASETS, CSDESCRIPTIVES, CSTABULATE, CSGLM, CSLOGISTIC, CSORDINAL, CSCOXREG, BAYES, META,
    CONJOINT, PROCESS, MATRIX, EXPORT
""")

# These neither read nor change the cases.
SETTINGS = _names("""
    SET, SHOW, TITLE, SUBTITLE, ECHO, OMS, OMSEND, OMSINFO, OMSLOG, OUTPUT, DISPLAY, DATASET DISPLAY, SYSFILE INFO,
    BEGIN GPL, DEFINE, DOCUMENT, ADD DOCUMENT, DROP DOCUMENTS, FILE LABEL, DATAFILE ATTRIBUTE, VARIABLE ATTRIBUTE,
    VARIABLE WIDTH, VARIABLE ALIGNMENT, VARIABLE ROLE, PRINT FORMATS, WRITE FORMATS, MRSETS, PRINT, WRITE, XSAVE,
    TSET, TSHOW, PREDICT, POWER, CSPLAN, MODEL NAME
""")

PROGRAMS = _names("HOST, BEGIN PROGRAM, SCRIPT, INSERT, INCLUDE, ERASE, PERMISSIONS")

CHANGES_DATA = _names("""
    FLIP, UPDATE, STAR JOIN, RMV, CREATE, SHIFT VALUES, SAMPLE, N OF CASES, LEAVE, INPUT PROGRAM, END INPUT PROGRAM,
    END CASE, END FILE, FILE TYPE, REPEATING DATA, REREAD, MATRIX DATA, MCONVERT,
    SORT VARIABLES, MODIFY VARS, CLEAR TRANSFORMATIONS, DATE, OPTIMAL BINNING, CSSELECT, ADP, GET TRANSLATE,
    GET CAPTURE, MODEL PROGRAM, FUZZY, PSM, PSMATCHING3, SPSSINC TRANS, SPSSINC RAKE, SPSSINC RECODEEX, SPSSINC ANON,
    SPSSINC PROGRAM, SPSSINC PROCESS, SPSSINC GETURI, SPSSINC SPLIT, STATS GET, STATS IF, STATS OPEN, STATS CARTPROD,
    STATS DATASET, STATS ADJUST
""")

# These put other data in place of the active data, which stay open if they have a name.
OPENING = _names("GET, GET DATA, GET STATA, GET SAS, GET TRANSLATE, GET CAPTURE, IMPORT, DATA LIST, MATRIX DATA")
COMBINING = _names("MATCH FILES, ADD FILES")
# After TEMPORARY, these hold for the next procedure only.
TEMPORARY = _names("""
    COMPUTE, IF, DO IF, ELSE IF, RECODE, COUNT, MISSING VALUES, SELECT IF, FILTER, WEIGHT, SPLIT FILE, SAMPLE,
    N OF CASES
""")

ALL = (*RUN, *PROCEDURES, *SETTINGS, *PROGRAMS, *CHANGES_DATA)
# SPSS lets these go by their first word.
_SHORT = {
    "SORT": "SORT CASES",
    "SPLIT": "SPLIT FILE",
    "RENAME": "RENAME VARIABLES",
    "PARTIAL": "PARTIAL CORR",
    "LOGISTIC": "LOGISTIC REGRESSION",
    "NPAR": "NPAR TESTS",
    "NONPAR": "NONPAR CORR",
    "N": "N OF CASES",
    "FREQUENCY": "FREQUENCIES",
    "TTEST": "T-TEST",
}


def is_extension(word: str) -> bool:
    """IBM begins the names of its extension commands with one of these."""
    return word in ("STATS", "SPSSINC")


@cache
def _spellings(start: str) -> Sequence[tuple[list[str], str]]:
    """The commands that begin with these three letters, longest first, each as the tokens that spell it."""
    spelled = [
        (typed.replace("-", " - ").replace("2", "2 ").split(), _SHORT.get(typed, typed)) for typed in (*ALL, *_SHORT)
    ]
    return sorted((each for each in spelled if each[0][0][:3] == start), key=lambda each: -len(each[0]))


def _spells(words: Sequence[str], spelling: Sequence[str]) -> bool:
    """After the first word SPSS looks at three letters only, so real files say VALUE LABLES."""
    rest = zip(words[1:], spelling[1:], strict=False)
    return abbreviates(words[0], spelling[0]) and all(word[:3] == wanted[:3] for word, wanted in rest)


@lru_cache(maxsize=1024)
def identify(*words: str) -> tuple[str, int] | None:
    """The command that these upper-case tokens begin with, and how many of them its name takes."""
    fits = [
        (spelling, name)
        for spelling, name in _spellings(words[0][:3])
        if len(words) >= len(spelling) and _spells(words, spelling)
    ]
    if not fits:
        return None
    spelling, name = max(fits, key=lambda fit: (len(fit[0]), fit[0][0] == words[0]))
    return name, len(spelling)
