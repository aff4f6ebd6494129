"""The commands and their options. Those of an analysis come from `Spec`."""

import argparse
import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NoReturn

from betaweight.errors import InputError, match_name
from betaweight.spec import DESCRIBING, OPTIONS, READING, Spec
from betaweight.spec.hints import refuse_foreign_option
from betaweight.version import VERSION
from betaweight.wording.voices import flag
from betaweight.wording.words import listing

_OVERVIEW = """From a data file to a multiple regression that you can defend and publish.

examples:
  betaweight example
  betaweight describe recovery.sav
  betaweight fit recovery.sav "recovery ~ age + site" -o report.docx
  betaweight app

`betaweight COMMAND --help` lists a command's options."""

_FIT = """Fit a multiple regression, and say what it means and whether it can be trusted.

formulas:
  y ~ a + b          named columns        y ~ . - id     all others but id
  a:b    a*b         product; a + b + a:b x^2            x squared
  log(x) I(a / b)    transforms           factor(x)      as categories
  spline(x)          a smooth curve       y ~ a - 1      no intercept
  y1 + y2 ~ a        two outcomes         "y ~ a" "y ~ a + b"   two models
  `Age (years)`      any column name (put the formula in single quotes)

what to add, for your question:
  What does each block add?     --then "optimism + support"
  What does one exposure do?    --focus optimism
  Do groups differ?             --focus site --adjust tukey
  Does the effect vary?         support*stress in the formula, --show effects
  By what path does it act?     --focus optimism --mediator sleep
  Can the outcome be predicted? --method lasso --save-model score.json
  Items to average?             --scale "hope = q1, -q2, q3 to q8"
  Missing values?               --missing impute
  A survey?                     --sampling-weights w --cluster psu --strata s
  Ready to write?               --report paper -o paper.docx"""

_RUN = """Run an SPSS syntax file (.sps) or a saved analysis (.toml).

example:
  betaweight run analysis.sps --data study.sav -o report.docx"""

_PREDICT = """Predict new cases by a saved model. If they hold the outcome, say how well it does.

examples:
  betaweight predict score.json     (shows the model, and what new cases must hold)
  betaweight predict score.json patients.xlsx --save-predictions scored.xlsx"""

_POWER = """Plan a study: give two of the effect, --n and --power, and get the third.

examples:
  betaweight power --predictors 5 --f2 0.15 --power 0.8
  betaweight power --predictors 8 --tested 2 --r2 0.3 --r2-change 0.05 --n 200
  betaweight power --prediction --predictors 12 --r2 0.3 --mean 50 --sd 10"""

_DESCRIBING = {
    "by": "Give the characteristics of the sample (Table 1) for each level of this variable.",
    "show": "With characteristics, give that table for the whole sample.",
}
_QUESTIONS = {
    "Variables": "Which variables need making?",
    "Model": "What is the model?",
    "Selection": "Which predictors should stay?",
    "Sample": "Which cases count, and how much?",
    "Inference": "How sure is it, and what is compared?",
    "Output": "What should it show and save?",
    "Reading the file": "How is the file read?",
}

_DATA = "a data file, a pattern such as 'parts/*.parquet', or - for standard input"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(**settings, formatter_class=formatter, argument_default=argparse.SUPPRESS, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def fit_options() -> dict[str, list[argparse.Action]]:
    """By their headings, for the manual."""
    commands = _Parser().add_subparsers()
    _add_fit(commands)
    groups = commands.choices["fit"]._action_groups
    return {str(each.title): each._group_actions for each in groups if each.title in _QUESTIONS.values()}


def parse(arguments: Sequence[str]) -> dict[str, Any]:
    """The command, and the options that were given."""
    parser = _Parser(prog="betaweight", description=_OVERVIEW)
    parser.add_argument("--version", action="version", version=f"betaweight {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands", required=True)
    for add in (_add_fit, _add_run, _add_predict, _add_describe, _add_power, _add_app, _add_example):
        add(commands)
    if arguments and not arguments[0].startswith("-") and arguments[0] not in commands.choices:
        raise _no_such_command(arguments[0], list(commands.choices))
    options, extra = parser.parse_known_args(arguments or ["--help"])
    if options.command == "fit" and (formulas := [word for word in extra if word[:1] != "-" and word.find("~") > 0]):
        options.compare = [*formulas, *getattr(options, "compare", ())]
        extra = [word for word in extra if word not in formulas]
    if options.command == "predict" and options.data is None and extra and not extra[0].startswith("--"):
        options.data = extra.pop(0)  # argparse gives up on it once an option stands between
    for word in extra:
        if word.startswith(("–", "—", "−")):
            raise InputError(f"{word} begins with a long dash, which word processors put in. Type two hyphens: --.")
        if word.startswith("--"):
            if options.command == "fit":
                refuse_foreign_option(word.partition("=")[0])
            known = [name for action in commands.choices[options.command]._actions for name in action.option_strings]
            meant = match_name(word.partition("=")[0], known, "option")
            raise InputError(f"There is no option named '{word}'. Did you mean '{meant}'?")
    if any(mark in word for word in extra for mark in "“”‘’„"):
        raise InputError('A shell does not take curly quotes, which word processors put in. Type straight ones: ".')
    if "\\" in extra:
        raise InputError("This shell does not go on to the next line after a \\. Type the command on one line.")
    if options.command == "fit" and re.match(r"'[^']*$|'.*~.*'$", options.formula):
        raise InputError('This shell does not take single quotes. Type double ones: ".')
    if extra:
        raise InputError(
            f"Did not expect {' '.join(extra)}. Put quotes round a formula, or any value with spaces or *."
        )
    return vars(options)


def _no_such_command(word: str, known: Sequence[str]) -> InputError:
    if word.lower().endswith((".sps", ".toml")):
        hint = f"To run that file, use: betaweight run {word}"
    elif close := get_close_matches(word.lower(), known, 1, 0.7):
        hint = f"Did you mean {close[0]}?"
    else:
        hint = f'Choose from {listing(known, "or")}, as in: betaweight fit study.sav "y ~ a + b"'
    return InputError(f"There is no command '{word}'. {hint}")


def _add_fit(commands: Any) -> None:
    usage = "%(prog)s DATA FORMULA [FORMULA ...] [options]"
    fit = commands.add_parser("fit", help="one analysis, or several side by side", description=_FIT, usage=usage)
    fit.add_argument("data", metavar="DATA", help=_DATA)
    fit.add_argument("formula", metavar="FORMULA", help='such as "recovery ~ age + site"')
    output = _add_options(fit, OPTIONS)["Output"]
    _add_output(output)
    output.add_argument("--save-cases", metavar="FILE", help="The data with case statistics: .csv .xlsx .sav .parquet.")
    output.add_argument("--save-imputations", metavar="FILE", help="The imputations, stacked as in SPSS, likewise.")
    output.add_argument("--save-predictions", metavar="FILE", help="The new cases with their predictions, likewise.")
    output.add_argument("--save-model", metavar="FILE", help="The final model, with no rows, for predict: .json.")


def _add_run(commands: Any) -> None:
    run = commands.add_parser("run", help="an SPSS syntax file or a saved analysis", description=_RUN)
    run.add_argument("file", metavar="FILE", help="a .sps or .toml file")
    run.add_argument("--data", metavar="DATA", help="The data, in place of the file that FILE names.")
    run.add_argument("--save-folder", metavar="FOLDER", help="The only folder that SAVE and OUTFILE may write to.")
    _add_output(run)
    _add_options(run, ("report", *READING))


def _add_predict(commands: Any) -> None:
    predict = commands.add_parser("predict", help="new cases, by a saved model", description=_PREDICT)
    predict.add_argument("model", metavar="MODEL", help="a file from fit --save-model")
    predict.add_argument("data", metavar="DATA", nargs="?", default=None, help=_DATA)
    predict.add_argument("--id", metavar="COLUMN", help="Name the new cases by this column.")
    _add_output(predict)
    predict.add_argument("--save-predictions", metavar="FILE", help="The cases with theirs: .csv .xlsx .sav .parquet.")
    _add_options(predict, ("missing_code", *(name for name in READING if name != "scheduler")))


def _add_describe(commands: Any) -> None:
    about = "the variables as read: type, levels, missing values, range"
    describe = commands.add_parser("describe", help=about, description=f"Show {about}.")
    describe.add_argument("data", metavar="DATA", help=_DATA)
    _add_output(_add_options(describe, DESCRIBING, _DESCRIBING)["Output"])


def _add_power(commands: Any) -> None:
    power = commands.add_parser("power", help="sample size, power or the smallest effect", description=_POWER)
    power.add_argument("--predictors", metavar="K", type=int, required=True, help="Predictor columns in the model.")
    power.add_argument("--tested", metavar="Q", type=int, help="How many of them are tested. Default: all.")
    power.add_argument("--f2", metavar="X", type=float, help="The effect, as Cohen's f2.")
    power.add_argument("--r2", metavar="X", type=float, help="The effect, as the full model's R2.")
    power.add_argument("--r2-change", metavar="X", type=float, help="With --r2: what the tested predictors add.")
    power.add_argument("--n", metavar="N", type=int, help="The number of cases.")
    power.add_argument("--power", metavar="P", type=float, help="The power wanted, such as 0.8.")
    power.add_argument("--alpha", metavar="A", type=float, help="The significance level. Default: 0.05.")
    power.add_argument("--prediction", action="store_true", help="With --r2: the cases that a prediction model needs.")
    power.add_argument("--mean", metavar="X", type=float, help="With --prediction: the outcome's mean.")
    power.add_argument("--sd", metavar="X", type=float, help="With --prediction: its standard deviation.")
    _add_output(power)


def _add_app(commands: Any) -> None:
    app = commands.add_parser("app", help="the local web app", description="Open the app in your browser.")
    app.add_argument("data", metavar="DATA", nargs="?", default=None, help="a data file or a saved analysis to open")
    app.add_argument("--no-browser", action="store_true", help="Only print the link.")
    app.add_argument("--port", type=int, help="The port on this computer. Default: any free one.")
    app.add_argument("--shortcut", action="store_true", help="Only put a launcher on the desktop.")


def _add_example(commands: Any) -> None:
    about = "the files of a simulated study, to try things on"
    example = commands.add_parser("example", help=about, description=f"Write {about}.")
    example.add_argument("folder", metavar="FOLDER", nargs="?", default=".", help="Default: the current folder.")


def _add_output(parser: Any) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result as JSON, and nothing else.")
    formats = ".html .docx .xlsx .md .tex .txt .json"
    parser.add_argument("-o", "--output", metavar="FILE", action="append", help=f"Write a report: {formats}.")


def _add_options(parser: Any, names: Iterable[str], own_help: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Values stay text here, and `Spec` checks them. Returns the groups."""
    groups: dict[str, Any] = {}
    for name in names:
        option, default = OPTIONS[name], getattr(Spec, name)
        if option.group not in groups:
            groups[option.group] = parser.add_argument_group(_QUESTIONS[option.group])
        choices = [each if each[0].isalnum() else repr(each) for each in option.choices]
        text = (own_help or {}).get(name, option.help) + (f" One of {listing(choices, 'or', 9)}." if choices else "")
        if option.kind == "flag":
            settings: dict[str, Any] = {"action": "store_true"}
        else:
            settings = {"metavar": option.metavar, "action": "append" if default == () else _Once}
            text += " Repeatable." if default == () else f" Default: {default}." if default else ""
        groups[option.group].add_argument(flag(name), help=text.replace("%", "%%"), **settings)
    return groups


class _Once(argparse.Action):
    """A second --where would otherwise replace the first without a word."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if getattr(namespace, self.dest, values) != values:
            hint = " Join the conditions with and." if self.dest == "where" else ""
            raise InputError(f"{option_string} was given twice, but takes one value.{hint}")
        setattr(namespace, self.dest, values)
