"""Tables of the shares that chose each option: long or wide, as counts, fractions or percent."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from simkit.errors import InputError
from simkit.io.frames import TableSource, place
from simkit.io.sheets import has_column, refuse_misspelt
from simkit.io.tables import SPELLING, blank_missing, numbers, read_table

# Rounded shares may miss their total by this part of it.
ROUNDING = 0.03
SIZE_NAMES = ("n", "total", "base", "sample_size", "respondents")
_NUMERIC = re.compile(r"[-−+]?[\d\s.,'’]*\d(e[-+]?\d+)?\s*%?", re.IGNORECASE)


def folded(text: str) -> str:
    """The same for texts that differ only in letter case, spaces or the encoding of accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_shares(source: TableSource, keys: Sequence[str], about: Sequence[str]) -> pd.DataFrame:
    """A row for each option, indexed by its line in the file.

    Args:
        source: A long table has the columns `option`, and `count` or `share`. A wide one has a
            column of numbers for each option, which is blank where the option was not offered.
        keys: The columns that can name an item. The table needs one of them.
        about: Its other columns of text. They come back blank if it lacks them.

    Returns:
        Those columns, with `option`, `count`, `share` and `n`. Numbers not given are NaN.
    """
    key = next((name for name in keys if has_column(source, name)), keys[0])
    table, texts = read_table(source, [key]), [*keys, *about]
    if table.empty:
        raise InputError(f"{source}: the table has a header and no rows. Add some.")
    size = next((name for name in SIZE_NAMES if name in table), "n")
    table = blank_missing(table.rename(columns={size: "n"}), keep=[*keys, "option", "group"])
    rows = table.reindex(columns=[*texts, "option", "count", "share", "n"], fill_value="")
    rows.attrs = table.attrs
    figures = {
        name: numbers(rows[name], source, name != "share") for name in ("count", "share", "n")
    }
    if table.columns.isin(["option", "count", "share"]).any():
        refuse_misspelt(table, list(rows), source)
        for line in rows.index[rows["option"] == ""]:
            raise InputError(f"{place(source, line)}: option: missing. Name it on every row.")
        rows = rows.assign(**figures)
    else:
        rows = _lengthened(source, table, rows.assign(**figures))
    for name in ("option", key):
        for line in rows.index[rows[name].str.lower().isin(["total", "totals"])]:
            raise InputError(f"{place(source, line)}: {name}: this row holds totals. Remove it.")
    for name in figures:
        for line, value in rows.loc[rows[name] < 0, name].items():
            raise InputError(f"{place(source, line)}: {name}: {value:g} is negative. Correct it.")
    rows.attrs = {}
    return rows


def _lengthened(source: TableSource, table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """A wide table as a long one. It holds shares if they have decimals, or add up to a whole."""
    options = [
        name
        for name in table.columns.difference(rows.columns, sort=False)
        if not name.startswith("unnamed:")
        and table[name][table[name] != ""].map(_NUMERIC.fullmatch).notna().mean() >= 0.5
    ]
    if len(options) < 2:
        raise InputError(
            f"{source}: no column named 'option'. Give a row for each option, with `option` and "
            "`count` or `share`; or a column of numbers for each option."
        )
    refuse_misspelt(table, list(rows), source)
    values = pd.concat(
        {table.attrs[SPELLING][n]: numbers(table[n], source, counts=True) for n in options}, axis=1
    )
    totals = values.sum(axis=1, min_count=1).dropna()
    # One wrong row must not turn a table of shares into one of counts.
    cells = values.rename_axis(columns="option").stack().dropna()
    are_shares = totals.map(_is_whole).mean() > 0.5 or (cells % 1).any()
    are_shares &= not ((totals - rows["n"]).abs() < 0.5).all()
    given = cells.rename("share" if are_shares else "count").reset_index("option")
    return rows.drop(columns=given.columns).join(given).fillna({"option": ""})


def _is_whole(total: float) -> bool:
    return any(abs(total / whole - 1) <= ROUNDING + 1e-9 for whole in (1, 100))


def as_fractions(shares: Mapping[str, float], options: Collection[str]) -> dict[str, float]:
    """Fractions or percentages of exactly those `options`, in their order and adding up to 1.

    An option's letter case does not matter. Errors leave the place for the caller to add.
    """
    given = {folded(str(option)): float(share) for option, share in shares.items()}
    if len(given) < len(shares) or given.keys() != set(map(folded, options)):
        raise InputError(
            f"option: found {', '.join(map(str, shares))[:200] or 'none'}, and the item has "
            f"{', '.join(options)[:200]}. Give one share for each of its options, 0 if need be."
        )
    if not all(math.isfinite(share) and share >= 0 for share in given.values()):
        raise InputError("share: one is blank or negative. Give each option 0 or more.")
    if not _is_whole(total := sum(given.values())):
        raise InputError(f"share: they add up to {total:g}. Make them add up to 1, or to 100.")
    return {option: given[folded(option)] / total for option in options}


def _spelt_once(column: pd.Series) -> list[str]:
    """Each text as it is first spelt, with plain spaces."""
    first: dict[str, str] = {}
    return [first.setdefault(folded(text), " ".join(text.split())) for text in column]


def each_item(
    rows: pd.DataFrame, keys: Sequence[str], source: object
) -> Iterator[tuple[str, dict[str, str], pd.DataFrame]]:
    """For the rows that share their `keys`: their place, their text in each column, and the rows.

    An item's text need stand on only one of its rows, and two rows must not contradict each other.
    """
    texts = rows.select_dtypes(exclude="number").columns.drop("option")
    rows = rows.assign(**{name: _spelt_once(rows[name]) for name in [*texts, "option"]})
    for _, own in rows.groupby(list(keys), sort=False):
        where, columns = place(source, own.index[0]), own.to_dict("list")
        for line, option in own.loc[own["option"].duplicated(), "option"].items():
            raise InputError(
                f"{place(source, line)}: option: '{option}' is repeated. Remove one, or tell the "
                f"items apart by {', '.join(keys)}."
            )
        for name in (name for name in texts if len(set(columns[name]) - {""}) > 1):
            raise InputError(f"{where}: {name}: it differs between the item's options. Give one.")
        yield where, {name: next(filter(None, columns[name]), "") for name in texts}, own


def votes_of(rows: pd.DataFrame, options: Sequence[str]) -> tuple[dict[str, float], float]:
    """One item's shares, and the number of people behind them."""
    if len(sizes := rows["n"].dropna().unique()) > 1:
        raise InputError("n: it differs between the options. Give the item's number of people.")
    if rows["count"].notna().any():
        shares, n = from_counts(dict(zip(rows["option"], rows["count"], strict=True)), options)
        if len(sizes) and abs(n - sizes[0]) > ROUNDING * sizes[0]:
            raise InputError(
                f"n: found {sizes[0]:g}, and the options add up to {n:g}. "
                "Give counts that add up to n, or shares that add up to 1 or 100."
            )
        return shares, n
    if rows["share"].isna().all():
        raise InputError("count: missing. Give `count`, or `share` and `n`.")
    if not (len(sizes) and sizes[0] >= 1):
        raise InputError("n: missing. Shares need a column `n`: how many people answered.")
    given = dict(zip(rows["option"], rows["share"], strict=True))
    return as_fractions(given, options), float(sizes[0])


def from_counts(
    counts: Mapping[str, Any], options: Sequence[str]
) -> tuple[dict[str, float], float]:
    """The shares of those votes, and their number."""
    if not (n := sum(counts.values())) > 0:
        raise InputError("count: one is blank, or all are 0. Give each option its votes.")
    return as_fractions({option: count / n for option, count in counts.items()}, options), n
