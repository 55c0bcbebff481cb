"""The commands and their flags."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

from .. import __version__
from ..reading import options

MODELS = {
    "linear": "LinearRegression",
    "ridge": "Ridge",
    "lasso": "Lasso",
    "elastic-net": "ElasticNet",
    "gd": "GradientDescentRegressor",
    "logistic": "LogisticRegression",
    "poisson": "PoissonRegression",
    "negative-binomial": "NegativeBinomialRegression",
    "gamma": "GammaRegression",
    "robust": "RobustRegression",
    "quantile": "QuantileRegression",
    "lwr": "LocallyWeightedRegression",
    "lowess": "Lowess",
}

_FIT_EXAMPLES = """\
examples:
  purefit fit data.csv                      the last column, from all the others
  purefit fit data.csv --target price --ignore id --save model.json
  purefit fit data.csv --degree 2 --term 'log(area)' --plot fit.svg
  purefit fit data.csv --model lasso --alpha auto --json
  purefit fit panel.csv --groups firm --test region --residuals rows.csv
  purefit fit flowers.csv --model logistic --gamma 1
"""
_PREDICT_EXAMPLES = """\
examples:
  purefit predict model.json new.csv > predictions.csv
  purefit predict model.json                type the features, get an answer
  purefit score model.json held_out.csv     the errors of its predictions
"""


def number_or_auto(text: str) -> float | str:
    return text if text == "auto" else float(text)


def numbers_or_word(text: str) -> list[float] | float | str | None:
    if text.lower() in ("auto", "none"):
        return "auto" if text.lower() == "auto" else None
    return [float(part) for part in text.split(",")] if "," in text else float(text)


def kind_of_errors(text: str) -> str:
    return text.upper() if text.upper().startswith("H") else text.lower()


# The flags that set the model's parameter of the same name.
PARAMETERS: dict[str, tuple[Any, str, str]] = {
    "degree": (int, "K", "powers of each feature up to K, 0 for just the terms; lwr: 0, 1 or 2"),
    "alpha": (number_or_auto, "A", "ridge, lasso, elastic-net: the penalty, or auto; gd: a number"),
    "l1_ratio": (float, "R", "elastic-net: the share of the penalty that is L1"),
    "forgetting": (float, "F", "linear, ridge: each row multiplies earlier rows' weights by F"),
    "gamma": (number_or_auto, "G", "logistic to gamma: the penalty, 0 by default, or auto"),
    "penalty": (str, "l2|l1", "logistic to gamma: the kind of penalty"),
    "solver": (str, "NAME", "logistic: newton or gradient-descent"),
    "errors": (
        kind_of_errors,
        "KIND",
        "standard errors: classical, quasi, HC0 to HC3, cluster, HAC",
    ),
    "lags": (int, "L", "with --errors HAC: how far apart rows may be correlated"),
    "theta": (number_or_auto, "T", "negative-binomial: its theta, or auto"),
    "loss": (str, "huber|bisquare", "robust: how a row's weight falls with its residual"),
    "k": (float, "K", "robust: the residual, in scales, at which it starts or ends falling"),
    "quantile": (float, "Q", "quantile: the share of the rows below the fit, 0.5 by default"),
    "learning_rate": (number_or_auto, "R", "gd, logistic: the step of descent, or auto"),
    "scale": (numbers_or_word, "S,...", "gd: auto, none, or factors: constant,terms...,target"),
    "eps": (float, "E", "gd: stop once every component of the step is below E"),
    "tol": (float, "T", "stop within this relative distance of the optimum"),
    "max_iter": (int, "N", "the limit on the number of steps"),
    "tau": (numbers_or_word, "T,...", "lwr: the bandwidth, one per feature, or auto"),
    "frac": (float, "F", "lowess: the share of the rows in each local fit"),
    "iterations": (int, "N", "lowess: rounds of down-weighting outliers"),
    "unseen": (str, "error|average", "what predict does with a category that the fit has not had"),
}
# Those that take no value: what they set it to, and why.
SWITCHES = {
    "fit_intercept": (False, "fit no constant term"),
    "standardize": (True, "penalise each coefficient times its term's standard deviation"),
    "positive": (True, "allow no coefficient below 0"),
}
# The flags that name a column with a value for each row: the keyword of `fit`, and the help.
PER_ROW = {
    "weights": ("sample_weight", "the weight of each row, or a term: 'dose^-2'"),
    "exposure": ("exposure", "poisson to gamma: the time or the number at risk behind y"),
    "trials": ("trials", "logistic: the number of trials, of which y succeeded"),
    "groups": ("groups", "the cluster of each row, for clustered standard errors"),
}


def flag_for(parameter: str) -> str:
    irregular = {"terms": "--term", "fit_intercept": "--no-intercept"}
    return irregular.get(parameter, "--" + parameter.replace("_", "-"))


def _checked(check: Callable[[str], object]) -> Callable[[str], object]:
    """The type of a flag, for one of the reader's checks."""

    def read(text: str) -> object:
        try:
            return check(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return read


def build_parser() -> argparse.ArgumentParser:
    style: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter}
    parser = argparse.ArgumentParser(
        "purefit",
        description="Fit a regression to a table, and predict from it.",
        epilog=_FIT_EXAMPLES + _PREDICT_EXAMPLES.partition("\n")[2],
        **style,
    )
    parser.add_argument("--version", action="version", version=f"purefit {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, usage: str, summary: str, examples: str) -> argparse.ArgumentParser:
        usage = f"purefit {name} {usage}"
        return commands.add_parser(
            name, usage=usage, help=summary, description=summary, epilog=examples, **style
        )

    fit = command("fit", "FILE [options]", "fit a model to a table", _FIT_EXAMPLES)
    fit.add_argument("file", metavar="FILE", help="the table, or - for standard input")
    for add_flags in (_column_flags, _model_flags, _output_flags, _reading_flags):
        add_flags(fit)
    predict = command(
        "predict", "MODEL.json [FILE] [options]", "predict from a saved model", _PREDICT_EXAMPLES
    )
    predict.add_argument("model", metavar="MODEL.json", help="a file written by fit --save")
    predict.add_argument(
        "file", metavar="FILE", nargs="?", help="a table; without it, answer each line typed"
    )
    _interval_flags(predict)
    score = command("score", "MODEL.json FILE [options]", "measure a saved model's errors", "")
    score.add_argument("model", metavar="MODEL.json", help="a file written by fit --save")
    score.add_argument("file", metavar="FILE", help="a table with the features and the target")
    _score_flags(score)
    for each in predict, score:
        each.add_argument("--unseen", choices=["error", "average"], help="for a new category")
        _reading_flags(each)
    compare = command("compare", "SMALL.json LARGE.json", "test what a larger model adds", "")
    compare.add_argument("models", metavar="MODEL.json", nargs=2, help="written by fit --save")
    compare.add_argument("--json", action="store_true", help="print one JSON object")
    export = command(
        "export", "MODEL.json --to LANGUAGE", "print a saved model as Python, C or SQL", ""
    )
    export.add_argument("model", metavar="MODEL.json", help="a file written by fit --save")
    languages = ["python", "c", "sql", "postgresql", "mysql"]
    export.add_argument("--to", required=True, choices=languages, help="sql: SQLite and DuckDB")
    export.add_argument("--name", default="predict", help="of the function, predict by default")
    source = command("source", "[FUNCTION ...]", "print algorithms as one file of Python", "")
    source.add_argument(
        "functions", metavar="FUNCTION", nargs="*", help="such as least_squares; by default all"
    )
    command("info", "", "show the version, and which backend computes", "")
    return parser


def _column_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("columns, by name or by number from 1")
    for flag, metavar, text in (
        ("--target", "COL", "what to predict, by default the last; or a term: 'log(price)'"),
        ("--features", "COL,...", "what to predict it from, by default all the others"),
        ("--ignore", "COL,...", "columns to leave out"),
        *((f"--{flag}", "COL", text) for flag, (_, text) in PER_ROW.items()),
        ("--categorical", "COL,...", "read as categories, whatever they look like"),
        ("--baseline", "COL=CATEGORY", "the category that the others are compared with"),
    ):
        group.add_argument(flag, metavar=metavar, action="append", default=[], help=text)
    group.add_argument("--keep-totals", action="store_true", help="fit even a row of totals")


def _model_flags(parser: argparse.ArgumentParser) -> None:
    """A parameter that is not given stays out of the result, and keeps the model's default."""
    add = parser.add_argument_group("the model", argument_default=argparse.SUPPRESS).add_argument
    add("--model", metavar="NAME", choices=MODELS, default="linear", help=", ".join(MODELS))
    add(
        "--term",
        dest="terms",
        metavar="T",
        action="append",
        help="add a term: 'a*b', 'spline(a, 4)'",
    )
    for parameter, (value, text) in SWITCHES.items():
        add(flag_for(parameter), dest=parameter, action="store_const", const=value, help=text)
    for parameter, (kind, metavar, text) in PARAMETERS.items():
        add(flag_for(parameter), type=kind, metavar=metavar, help=text)


def _output_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output, to a file or to - for standard output").add_argument
    add("--save", metavar="MODEL.json", help="write the model, for purefit predict")
    add("--plot", metavar="FIT.svg", help="draw the fit and its residuals")
    kinds = ["fit", "diagnostics", "path", "loss"]
    add("--plot-kind", metavar="KIND", choices=kinds, action="append", help=", ".join(kinds))
    add("--no-residual-panel", action="store_true", help="draw the fit alone")
    add("--residuals", metavar="FILE.csv", help="write each row's residual and influence")
    add("--test", metavar="TERM,...", action="append", default=[], help="test that these are all 0")
    add("--anova", action="store_true", help="test each term, given the others")
    contrast = "test that this combination of coefficients is 0, or that after a last colon"
    add("--contrast", metavar="TERM=W,...", action="append", default=[], help=contrast)
    add("--against", metavar="CLASS", help="logistic: the class that the others are compared with")
    add("--durbin-watson", action="store_true", help="show how alike neighbouring residuals are")
    add("--audit", action="store_true", help="check the fit against its definition")
    add("--json", action="store_true", help="print one JSON object at full precision")


def _score_flags(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, "by default that of the fit"
    add("--target", metavar="COL", action="append", default=[], help=f"what was observed, {usual}")
    for flag in "weights", "exposure", "trials":
        add(f"--{flag}", metavar="COL", help=f"the {flag} of the rows, {usual}")
    add("--keep-totals", action="store_true", help="score even a row of totals")
    add("--json", action="store_true", help="print one JSON object at full precision")


def _interval_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("intervals").add_argument
    add("--interval", action="store_true", help="add confidence and prediction intervals")
    add("--inverse", action="store_true", help="read x back from each y, with its interval")
    add("--level", metavar="L", type=float, help="their level, 0.95 by default")
    add("--weights", metavar="COL", help="the weight of each new row, or a term: 'conc^-2'")


def _reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the table").add_argument
    repeated: dict[str, Any] = {"action": "append", "default": []}
    checks = (
        options.lines,
        options.encoding,
        options.separator,
        options.decimal,
        options.date_format,
    )
    lines, encoding, separator, decimal, date_format = map(_checked, checks)
    either = argparse.BooleanOptionalAction
    add("--drop-missing", action="store_true", help="leave out the rows that miss a value")
    add("--missing", metavar="TEXT", type=str.strip, help="this too is missing", **repeated)
    add("--not-missing", metavar="TEXT", type=str.strip, help="NA, say, is a category", **repeated)
    add(
        "--numeric", metavar="COL,...", help="read as numbers, without flags as in 3.1*", **repeated
    )
    add("--skip", metavar="LINES", type=lines, action="extend", default=[], help="as in 1-3,25")
    add("--encoding", metavar="NAME", type=encoding, help="utf-8 by default")
    add("--separator", metavar="SEP", type=separator, help="comma, semicolon, tab, space or '|'")
    add("--decimal", metavar="point|comma", type=decimal, help="the decimal mark")
    add("--date-format", metavar="FORMAT", type=date_format, help="as in %%d/%%m/%%y", **repeated)
    add("--header", action=either, help="whether a row names the columns")
    add("--comments", action=either, help="whether lines that open with # or %% are left out")
