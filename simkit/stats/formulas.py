"""A statsmodels formula as an outcome and a design matrix. No part of it is run as Python.

patsy splits the formula into terms and codes the categories. It would pass each factor to `eval`,
so the factors are computed here, from the few forms that `_value` knows.
"""

import ast
import operator
from typing import Any

import numpy as np
import pandas as pd
import patsy

from simkit.errors import InputError, suggest

MAX_LENGTH, MAX_COLUMNS = 2000, 500
FUNCTIONS: dict[str, Any] = {"I": np.positive, "np.log": np.log, "np.sqrt": np.sqrt}
ARITHMETIC = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide}
COMPARISONS = {ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt}
COMPARISONS |= {ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
ALLOWED = "columns, Q('a name'), C(x), C(x, Treatment('level')), I(arithmetic), np.log and np.sqrt"


def _parsed(formula: str) -> tuple[Any, dict[str, ast.expr]]:
    """Its terms, and the syntax tree of each factor by its text."""
    try:
        if len(formula) > MAX_LENGTH:
            raise ValueError(f"it has over {MAX_LENGTH:,} characters")
        model = patsy.ModelDesc.from_formula(formula)
        if [len(term.factors) for term in model.lhs_termlist] != [1] or not model.rhs_termlist:
            raise ValueError("it needs one outcome before the ~, and terms after it")
        codes = (f.code for term in model.lhs_termlist + model.rhs_termlist for f in term.factors)
        return model, {code: ast.parse(code, mode="eval").body for code in codes}
    except Exception as error:  # patsy's tokenizer raises several kinds
        cause = str(error).partition("\n")[0]
        raise InputError(f"formula: {cause}. Write it as in 'buy ~ arm + age'.") from None


def _names(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            return [name]
    parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return [name for part in parts for name in _names(part)]


def columns_in(formula: str) -> list[str]:
    """The columns that a formula names, with those of its outcome first."""
    return list(dict.fromkeys(n for tree in _parsed(formula)[1].values() for n in _names(tree)))


def _value(node: ast.expr, table: pd.DataFrame) -> Any:
    """One factor's values. Arithmetic is in floats, so that no constant can grow without end."""

    def number(part: ast.expr) -> Any:
        return np.asarray(_value(part, table), float)

    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))], []):
            return table[name]
        case ast.Constant(int(constant) | float(constant) | str(constant)):
            return constant
        case ast.Call(ast.Name("C"), [inner], []):
            return pd.Series(_value(inner, table), table.index).astype("category")
        case ast.Call(ast.Name("C"), [inner, ast.Call(ast.Name("Treatment")) as coding], []):
            (given,) = [*coding.args, *(keyword.value for keyword in coding.keywords)]
            values = pd.Series(_value(inner, table), table.index).astype("category")
            first, levels = ast.literal_eval(given), list(values.cat.categories)
            if first not in levels:
                raise ValueError(f"it has no level {first!r}")
            return values.cat.reorder_categories(sorted(levels, key=lambda level: level != first))
        case ast.Call(function, [inner], []) if ast.unparse(function) in FUNCTIONS:
            return FUNCTIONS[ast.unparse(function)](number(inner))
        case ast.UnaryOp(ast.USub(), inner):
            return -number(inner)
        case ast.BinOp(left, sign, right) if type(sign) in {*ARITHMETIC, ast.Pow}:
            return ARITHMETIC.get(type(sign), np.power)(number(left), number(right))
        case ast.Compare(left, [test], [right]) if type(test) in COMPARISONS:
            return COMPARISONS[type(test)](_value(left, table), _value(right, table))
    raise ValueError("a formula runs no code")


def design_matrix(formula: str, table: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """The outcome and the design matrix of a formula, on the table's complete rows.

    Terms are named as statsmodels names them. Text is a category, whose reference is its first
    level. To code two tables alike, join them, and split the result by its index.

    Args:
        formula: Such as `buy ~ arm * age`. Its factors may be those that `ALLOWED` lists.
        table: A column for each name in it, with numbers in numeric columns.

    Returns:
        Both as floats, with the index of the rows in which every factor is known and finite.
    """
    model, trees = _parsed(formula)
    for name in (name for name in columns_in(formula) if name not in table):
        raise InputError(f"formula: there is no column '{name}'. {suggest(name, map(str, table))}")
    table = table[columns_in(formula)].dropna()
    factors = pd.DataFrame(index=table.index)
    for code, tree in trees.items():
        try:
            with np.errstate(all="ignore"):
                factors[code] = _value(tree, table)
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"formula: {code[:80]}: {error}. It takes {ALLOWED}.") from None
    factors = factors[np.isfinite(factors.select_dtypes("number").astype(float)).all(axis=1)]
    if factors.empty:
        raise InputError(f"formula: no row has all of {', '.join(table)}. Name fewer columns.")
    outcome = factors.iloc[:, 0]
    if not pd.api.types.is_numeric_dtype(outcome):
        raise InputError(
            f"formula: {outcome.name} is not a number. Write I({outcome.name} == 'A')."
        )
    data, widths = {}, {}
    for code, values in factors.items():
        if pd.api.types.is_numeric_dtype(values):
            data[code] = values.to_numpy(bool if values.dtype.kind == "b" else float)
        else:
            data[code] = pd.Categorical(values).remove_unused_categories()
            widths[code] = len(data[code].categories)
    codes = [[factor.code for factor in term.factors] for term in model.rhs_termlist]
    if sum(np.prod([widths.get(code, 1.0) for code in term]) for term in codes) > MAX_COLUMNS:
        raise InputError(f"formula: it has over {MAX_COLUMNS} terms. Use fewer categories.")
    terms = [patsy.Term(map(patsy.LookupFactor, term)) for term in codes]
    design = patsy.dmatrix(patsy.ModelDesc([], terms), data) if any(codes) else None
    names = ["Intercept"] if design is None else design.design_info.column_names
    return outcome.astype(float), pd.DataFrame(
        1.0 if design is None else design, factors.index, names
    )
