"""A Spec bound to its data: the names resolved, the columns loaded, and each variable's role settled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from betaweight.data.cleaning.typed_codes import may_be_two
from betaweight.data.source import Dataset, Source, Variable
from betaweight.design.cases import Recipe
from betaweight.design.equations import read_equations
from betaweight.design.formula import Formula
from betaweight.errors import InputError, match_name
from betaweight.expressions.compute import Computed, compute, resolve
from betaweight.expressions.grammar import parse, spell
from betaweight.expressions.tree import Name, Node, names_in, names_matched_only
from betaweight.fitting.exclusions import rows_labelled
from betaweight.fitting.imputed_files import (
    STATA_INCOMPLETE,
    bookkeeping,
    doubtful_columns,
    imputation_column,
    shown_to_number_copies,
    stacked_if_wide,
)
from betaweight.frozen import frozen
from betaweight.prepare.plan import Plan, matching, read_plan
from betaweight.spec import Spec
from betaweight.wording.messages import Message, named, phrase, setting
from betaweight.wording.words import listing


@frozen
class Study:
    """All that the groups of one analysis share."""

    source: Source
    spec: Spec
    formula: Formula
    dataset: Dataset
    recipe: Recipe
    by: tuple[str, ...]
    variables: dict[str, Variable]  # the outcome and the predictors
    file_weight: str | None  # the weight that is in use because the file has it switched on
    stacked_in: str | None  # the column that numbers the imputations, if the file holds several
    raw: Dataset  # the file's own columns, before any were ranked or computed
    missing_codes: Mapping[str, Sequence[str]]  # as typed, by column
    plan: Plan | None  # of the new variables, with all that it learned

    @property
    def number_columns(self) -> set[str]:
        """The columns that are used as amounts, and not as categories or names."""
        recipe, nodes = self.recipe, self.formula.nodes
        codes = {column for name in recipe.categorical for column in names_in(nodes[name])}
        amounts = {*self.formula.sources, *filter(None, (recipe.precision, recipe.frequency))}
        amounts.update(self.plan.columns_behind(self.plan.inputs) if self.plan else ())
        return amounts - codes - {*self.by, recipe.id, recipe.cluster, recipe.strata}

    @property
    def auxiliary(self) -> tuple[str, ...]:
        return _auxiliary(self.spec, list(self.dataset.variables))

    def predictor(self, name: str, option: str) -> str:
        return find_predictor(name, self.formula, option)


def open_study(file: Source, spec: Spec) -> Study:
    def column(option: str) -> str | None:
        name = getattr(spec, option)
        return None if name is None else match_name(name, source.names, option=option)

    if spec.compare:
        raise InputError("This takes one model at a time. Drop " + named("compare") + ".", "compare")
    file = stacked_if_wide(file)
    spec = spec.for_columns(file.names)
    plan = read_plan(spec, file.names) if spec.prepares else Plan()
    source = _prepared(file, plan) if spec.prepares else file
    precision, frequency = column("weights") or column("sampling_weights"), column("frequency")
    file_weight = None if precision or frequency or spec.unweighted else source.weight
    frequency = frequency or file_weight
    by = tuple(dict.fromkeys(match_name(name, source.names, option="by") for name in spec.by))
    case_id, cluster, strata = column("id"), column("cluster"), column("strata")
    needs = {text: _required(text, source.names) for text in spec.require}
    required = [name for node in needs.values() for name in names_in(node)]
    formula, auxiliary = formula_of(file, spec, plan), _auxiliary(spec, source.names)
    stacked_in = column("imputed") or imputation_column(source.names)
    if not stacked_in and (doubtful := doubtful_columns(file.names)):
        outcome = plan.columns_behind(names_in(formula.nodes[formula.outcome]))[0]
        if stacked_in := shown_to_number_copies(file, [name for name in doubtful if name != outcome], outcome):
            formula = formula_of(file, replace(spec, imputed=stacked_in), plan)
    weights = [name for name in (precision, frequency) if name]
    labels = [name for name in (case_id, cluster, strata, stacked_in) if name]
    labels += [STATA_INCOMPLETE] if stacked_in and STATA_INCOMPLETE in source.names else []
    where = resolve(parse(spec.where, "where"), source.names, "where") if spec.where else None
    forced = formula.factors | {find_predictor(name, formula, "categorical") for name in spec.categorical}
    forced |= {find_predictor(name, formula, "reference") for name, _ in spec.reference}
    read = (*formula.sources, *auxiliary, *required, *(names_in(where) if where else ()))
    used = dict.fromkeys([*read, *weights, *by])
    # Outside the model, a column that the filter only matches, or that also labels cases, is compared as written.
    codes = {*(names_matched_only(where) if where else ()), *labels}.difference(
        formula.sources, auxiliary, weights, required
    )
    only_weights = set(plan.columns_behind(weights)).difference(plan.columns_behind(formula.sources))
    answers = [name for name in plan.columns_behind([*read, *plan.inputs]) if name not in only_weights]
    typed_codes = missing_codes(spec, source.names, answers)
    dataset = source.load(
        [*used, *dict.fromkeys(name for name in labels if name not in used)],
        categorical={*forced, *by, *(name for name in codes if name in used or name in (cluster, strata))},
        verbatim=[name for name in labels if name not in used],
        missing_codes=typed_codes,
    )
    _refuse_doubtful_codes(typed_codes, getattr(dataset, "raw", dataset))
    for name in weights:
        if (kind := dataset.variables[name].kind) in ("text", "date"):
            raise InputError(f"The weight {name} is {'a date' if kind == 'date' else kind}. Name a column of numbers.")
    if file_weight and (strata or any(dataset.map(partial(_has_fractions, file_weight)))):
        spec, precision, frequency = _with_survey_weight(spec, file_weight), file_weight, None
    hows, variables = variable_recipes(formula.nodes, dataset)
    recipe = Recipe(
        variables=hows,
        categorical=_categorical(spec, formula, variables, forced),
        where=compute(where, dataset.variables, "logical", "where") if where else None,
        excluded_rows=spec.exclude_row,
        precision=precision,
        frequency=frequency,
        id=case_id,
        dated_id=case_id is not None and case_id in used and dataset.variables[case_id].kind == "date",
        cluster=cluster,
        strata=strata,
        required=tuple(variable_recipes(needs, dataset)[0].values()),
        listwise=spec.missing == "listwise",
        idle=frozenset(dataset.variables).difference(used, labels) if plan.inputs else frozenset(),
        made=frozenset(plan.computed),
    )
    if spec.exclude_id:
        recipe = replace(recipe, excluded_rows=(*spec.exclude_row, *rows_labelled(dataset, recipe, spec.exclude_id)))
    raw, learned = getattr(dataset, "raw", dataset), getattr(dataset, "plan", None)
    return Study(
        file, spec, formula, dataset, recipe, by, variables, file_weight, stacked_in, raw, typed_codes, learned
    )


def _required(text: str, names: Sequence[str]) -> Node:
    """A column or, as another model of the same outcome may have, a transform."""
    try:
        return Name(match_name(text, names, option="require"))
    except InputError:
        if "(" not in text:
            raise
    return resolve(parse(text, "require"), names, "require")


def _auxiliary(spec: Spec, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(match_name(name, names, option="auxiliary") for name in spec.auxiliary))


def _prepared(file: Source, plan: Plan) -> Source:
    from betaweight.prepare.source import Prepared

    return Prepared(file, plan)


def formula_of(source: Source, spec: Spec, plan: Plan | None = None) -> Formula:
    """`.` leaves out the columns that have another role, items, and all that shares a column with the outcome."""
    spec = spec.for_columns(source.names)
    plan = plan or (read_plan(spec, source.names) if spec.prepares else Plan())
    names = [*source.names, *plan.inputs]
    given = (spec.weights, spec.sampling_weights, spec.frequency, spec.id, spec.cluster, spec.strata, *spec.by)
    reserved = [match_name(name, names) for name in (*given, spec.imputed, *spec.auxiliary) if name]
    reserved += bookkeeping(source.names)
    if source.weight and not (spec.weights or spec.sampling_weights or spec.frequency or spec.unweighted):
        reserved.append(source.weight)
    reserved += [item for scale in plan.scales.values() for item in scale.items]
    formula = read_equations(spec, names, reserved)
    if not plan.inputs:
        return formula
    parts = set(plan.behind(names_in(formula.nodes[formula.outcome])))
    kin = (name for name in plan.inputs if not parts.isdisjoint(plan.behind([name])))
    return read_equations(spec, names, [*reserved, *parts, *kin])


def _has_fractions(name: str, chunk: pl.DataFrame, _: int) -> bool:
    return bool((chunk.get_column(name).cast(pl.Float64).fill_nan(None) % 1 != 0).any())


def _with_survey_weight(spec: Spec, name: str) -> Spec:
    """A count of cases is a whole number. Taken for one, a survey's weight makes noise significant."""
    try:
        return replace(spec, sampling_weights=name)
    except InputError as error:
        opening = f"The file has the survey weight {name} switched on. "
        counts, unweighted = setting(frequency=name), setting(unweighted=True)
        closing = phrase(" Or count each row that many times, as SPSS does, with {}, or add {}.", counts, unweighted)
        raise InputError(opening + error.message + closing, error.option) from None


def variable_recipes(
    nodes: Mapping[str, Node], dataset: Dataset
) -> tuple[dict[str, Computed | str], dict[str, Variable]]:
    """How each variable is got from the dataset, and its description. A transform is a number of its own."""
    hows: dict[str, Computed | str] = {}
    variables = {}
    for name, node in nodes.items():
        if isinstance(node, Name):
            hows[name], variables[name] = node.name, dataset.variables[node.name]
        else:
            hows[name] = compute(node, dataset.variables, "number", "formula")
            variables[name] = Variable(name, single=any(dataset.variables[each].single for each in names_in(node)))
    return hows, variables


def missing_codes(spec: Spec, columns: Sequence[str], variables: Sequence[str]) -> dict[str, list[str]]:
    """By column. `*` stands for each of the `variables`, but not for a weight, a group or a case's label."""
    codes: dict[str, list[str]] = {}
    for typed, value in spec.missing_code:
        every = typed == "*" and typed not in columns
        for name in variables if every else matching(typed, columns, "missing_code"):
            codes.setdefault(name, []).append(value)
    return codes


def _refuse_doubtful_codes(codes: Mapping[str, Sequence[str]], dataset: Dataset) -> None:
    """Taken for 7.9, the codes 7,9 would stay in the data as answers."""
    if not codes or any(each.convention.decimal == "," for each in dataset.variables.values()):
        return
    for name in codes.keys() & dataset.variables.keys():
        for code in filter(may_be_two, codes[name] if dataset.variables[name].kind != "text" else ()):
            two, one = code.replace(",", ", "), code.replace(",", ".")
            problem = f"The missing code {code} could be two numbers or one. Write '{two}', with a space, or {one}."
            raise InputError(problem, "missing_code")


def find_predictor(name: str, formula: Formula, option: str) -> str:
    """The variable of the model that an option names, typed plainly or as in the formula."""
    if name not in formula.nodes and any(mark in name for mark in "`("):
        try:
            name = spell(parse(name, option))
        except InputError:
            name = name.strip("`")
    return match_name(name, list(formula.nodes), phrase("variable of the model, for {},", named(option)), option)


def _how_to_order(variable: Variable) -> Message:
    from betaweight.prepare.builder import how_to_order

    return how_to_order([variable], [variable.name])


def _categorical(
    spec: Spec, formula: Formula, variables: dict[str, Variable], forced: frozenset[str]
) -> frozenset[str]:
    outcome = formula.outcome
    numeric = {
        find_predictor(name, formula, option) for option in ("numeric", "ordinal") for name in getattr(spec, option)
    }
    if both := sorted(forced & numeric):
        raise InputError(f"{listing(both)} cannot be both categorical and numeric. Choose one.", "numeric")
    if outcome in forced:
        raise InputError(f"The outcome {outcome} must be a number, so it cannot be made categorical.", "categorical")
    for name in (outcome, *numeric):
        variable = variables[name]
        if variable.kind == "text":
            role = "The outcome" if name == outcome else "The variable"
            raise InputError(
                f"{role} {name} is text ({listing(variable.levels, most=4) or 'with no values'}), but must be a number."
                " " + _how_to_order(variable),
                "formula" if name == outcome else "numeric",
            )
    return forced | {name for name, each in variables.items() if each.categorical and name not in (outcome, *numeric)}
