"""Reading tables as spreadsheets, SPSS and Stata save them, and writing ones that open safely."""

import ast
import csv
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.errors import InputError
from simkit.io.files import MAX_FILE_BYTES, read_bytes, read_jsonl, read_text, suffix_of, write_text
from simkit.io.frames import Frame, TableSource, as_texts, place, row_name
from simkit.io.options import plain
from simkit.io.records import field_name
from simkit.io.surveys import EXPORT, WORDING, survey_header
from simkit.io.values import DELIMITER, MISSING, POINT_IN_DOUBT, numbers

MAX_TITLE_ROWS = 20
# In a table's `attrs`: each column's name as the file spells it.
SPELLING = "spelling"

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_ESCAPED = re.compile(r"'[=+\-@\t\r]")
_DECIMAL_POINT = re.compile(r"[+-]?(0?\.\d+|\d{4,}\.\d+|\d+\.(\d{1,2}|\d{4,}))(e[+-]?\d+)?%?")
READERS = {".sav": "read_sav", ".zsav": "read_sav", ".por": "read_por", ".dta": "read_dta"}
_FOREIGN = {".xls", ".ods", ".numbers"}
_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", *READERS, *_FOREIGN}

Rows = list[tuple[int, list[str]]]


_NO_OBJECTION = {*MISSING, "none", "-"}
_OBJECTIONS = re.compile(r"objections?_?\d*(\.\d+)?")

SCORE_KEYS = ["case", "predictor", "metric"]
SCORE_EXTRAS = ["seed", "direction", "cluster", "status", "platform"]


def read_table(
    path: TableSource,
    required: Sequence[str],
    usual: Sequence[str] = (),
    optional: Sequence[str] | None = None,
) -> pd.DataFrame:
    """A CSV, TSV, Excel, JSON, SPSS or Stata table, or a DataFrame, as text, indexed by line.

    The header is the first row that holds the `required` columns, so a title may stand above it.
    Where none is required, it is the first with most of the `usual` ones, or else with two cells.
    Column names come back as `field_name` spells them: lower case, with underscores.

    A repeated name is refused if the caller may use it: any name, unless `optional` lists those
    that it reads beside the required ones. Others become `name.1`, `name.2`, as do all in a survey
    platform's export, which also loses its extra header rows.
    """
    wanted = {field_name(name) for name in required or usual}
    rows, delimiter = read_rows(path, wanted)
    if not rows:
        needs = f"the columns {', '.join(required)}" if required else "a header and some rows"
        raise InputError(f"{path}: the file is empty. It needs {needs}.")
    top = [cells for _, cells in rows[: MAX_TITLE_ROWS + 1]]
    fits = [_hits(cells, wanted) for cells in top]
    if not required and not any(fits):
        fits = [min(2, sum(map(bool, cells))) for cells in top]
    start = fits.index(max(fits))
    below = [cells for _, cells in rows[start + 1 : start + 3]]
    header, spelling, wording, extra = survey_header(rows[start][1], below, wanted)
    while delimiter and not header[-1]:  # or a cell split at a stray separator would go unseen
        header.pop()
    if absent := [name for name in required if field_name(name) not in _numbered(header)]:
        names = [name for name in header if name]
        fix = f"Add or rename the column.{_near(absent[0], names)}"
        if len(rows) > len(top) and not any(fits) and not isinstance(path, Frame):
            fix += f" At most {MAX_TITLE_ROWS} rows may stand above the header."
        raise InputError(
            f"{path}: no column named {', '.join(map(repr, absent))}. "
            f"{row_name(path, rows[start][0]).capitalize()} has {', '.join(names)[:300]}. {fix}"
        )
    used = set(header) if optional is None else wanted | set(optional)
    if not extra and (twice := sorted(name for name in used if name and header.count(name) > 1)):
        raise InputError(f"{path}: column '{twice[0]}' appears twice. Remove or rename one.")

    body = {}
    for line, cells in rows[start + 1 + extra :]:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}: line {line} has {len(cells)} cells, and the header has {len(header)}. "
                "Put quotes around text or numbers that contain the separator."
            )
        if any(field_name(cell) != name for cell, name in zip(cells, header, strict=False)):
            body[line] = (cells + [""] * len(header))[: len(header)]
    header = _numbered(header)
    table = pd.DataFrame(list(body.values()), index=list(body), columns=header, dtype=object)
    # Semicolons come from places where 45.000 is a whole number, unless some cell shows otherwise.
    points = (_DECIMAL_POINT.fullmatch(cell) for cells in body.values() for cell in cells)
    table.attrs[POINT_IN_DOUBT] = delimiter == ";" and not any(points)
    table.attrs[SPELLING] = dict(zip(header, _numbered(spelling), strict=False))
    table.attrs[WORDING] = dict(zip(header, wording, strict=False))
    table.attrs |= {EXPORT: bool(extra), DELIMITER: delimiter}
    return table[[name for name in header if name]]


def columns_among(path: TableSource, names: Sequence[str]) -> set[str]:
    """Those of the `names` that the header has, if the file is a table. Little of it is read."""
    try:
        rows = read_rows(path, set(names), MAX_TITLE_ROWS + 1)[0] if is_table(path) else []
    except InputError:
        return set()
    by_row = (
        set(names).intersection(map(field_name, row)) for _, row in rows[: MAX_TITLE_ROWS + 1]
    )
    return max(by_row, key=len, default=set())


def read_rows(path: TableSource, wanted: set[str], enough: int | None = None) -> tuple[Rows, str]:
    """The rows that are not blank, or at least `enough` of them, and what separates their cells."""
    if isinstance(path, Frame):
        rows = Frame(path.table.iloc[:enough], path.name).rows()
        return [row for row in rows if any(row[1])], ""
    if (suffix := path.suffix.lower()) in _FOREIGN:
        raise InputError(
            f"{path}: simkit cannot read {path.suffix} files. Save it as .xlsx or .csv."
        )
    if suffix in {".xlsx", ".xlsm"}:
        return _sheet_rows(path, wanted), ""
    if is_labelled(path):  # the wanted columns hold labels, and not codes
        table, about = read_labelled(path, keep_missing=False)
        labels = {n: about[field_name(n)]["labels"] for n in table if field_name(n) in wanted}
        return Frame(table.replace(labels), path.name).rows(), ""
    if suffix_of(path) in {".json", ".jsonl"}:
        return Frame(_json_table(path), path.name).rows(), ""
    return _csv_rows(path, wanted, enough)


def _numbered(header: list[str]) -> list[str]:
    """The second `name` becomes `name.1`, as in pandas."""
    seen = (header[:at].count(name) for at, name in enumerate(header))
    return [f"{name}.{n}" if name and n else name for name, n in zip(header, seen, strict=True)]


def blank_missing(table: pd.DataFrame, keep: Sequence[str]) -> pd.DataFrame:
    """The table with R's NA and its like left blank, except in the columns to `keep`."""
    missing = table.map(lambda cell: cell.lower() in MISSING).astype(bool)
    missing[[name for name in keep if name in table]] = False
    return table.mask(missing, "")


def is_table(path: TableSource) -> bool:
    return isinstance(path, Frame) or suffix_of(path) in _SUFFIXES


def _near(name: str, header: list[str]) -> str:
    close = get_close_matches(field_name(name), header, n=1, cutoff=0.75)
    return f" Did you mean '{close[0]}'?" if close else ""


def _hits(cells: Iterable[str], wanted: set[str]) -> int:
    return len(wanted & {field_name(cell) for cell in cells})


def _csv_rows(path: Path, wanted: set[str], enough: int | None) -> tuple[Rows, str]:
    text = read_text(path)
    csv.field_size_limit(MAX_FILE_BYTES)

    def fit(delimiter: str) -> tuple[int, int, int]:
        """The wanted columns that it finds, the rows that it splits alike, and their width."""
        lines = csv.reader(io.StringIO(text[: 2**20]), delimiter=delimiter)
        top = [*islice(lines, 2 * MAX_TITLE_ROWS)]
        hits = max((_hits(cells, wanted) for cells in top), default=0)
        widths = Counter(len(cells) for cells in top if len(cells) > 1)
        return hits, *max(((count, width) for width, count in widths.items()), default=(0, 0))

    delimiter = max("\t,;|" if suffix_of(path) == ".tsv" else ",;\t|", key=fit)
    try:
        return _split(text, delimiter, path, enough), delimiter
    except InputError:  # spaces after a closing quote do no harm
        text = re.sub(rf'" +(?=[{delimiter}\n]|$)', '"', text)
        return _split(text, delimiter, path, enough), delimiter


def _split(text: str, delimiter: str, path: Path, enough: int | None) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    tidy = (lambda cell: unescape(cell.strip())) if _ESCAPED.search(text) else str.strip
    rows: Rows = []
    line = 0
    try:
        for cells in reader:
            line = reader.line_num
            if any(tidied := list(map(tidy, cells))):
                rows.append((line, tidied))
            if len(rows) == enough:
                break
    except csv.Error:
        raise InputError(
            f"{path}: line {line + 1}: a cell opens with a quote and does not end with one. "
            'Put quotes around the whole cell, and double ("") those inside it.'
        ) from None
    return rows


def _sheet_rows(path: Path, wanted: set[str]) -> Rows:
    """Those of the sheet whose header has the most `wanted` columns, or else of the longest."""
    try:
        with zipfile.ZipFile(book := io.BytesIO(read_bytes(path))) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked > MAX_FILE_BYTES:
            raise InputError(f"{path}: unpacks to over {MAX_FILE_BYTES // 2**20} MB. Split it.")
        sheets = pd.read_excel(
            book, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError, OSError):
        raise InputError(f"{path}: not an Excel workbook. Save it as .xlsx or .csv.") from None
    hits = {
        name: max((_hits(row, wanted) for row in sheet.to_numpy()[: 2 * MAX_TITLE_ROWS]), default=0)
        for name, sheet in sheets.items()
    }
    best = max(hits, key=lambda name: (hits[name], len(sheets[name])))
    tops = {name: sheet.head(1).to_numpy().tolist() for name, sheet in sheets.items()}
    alike = (n for n in hits if hits[n] == len(wanted) and (wanted or tops[n] == tops[best]))
    if len(fitting := list(alike)) > 1:
        raise InputError(
            f"{path}: the sheets {' and '.join(map(repr, fitting))} have the same columns. Join "
            "them in one sheet, or save the one that you mean as a file of its own."
        )
    sheet = sheets[best]
    rows = [(i, [str(c).strip() for c in cells]) for i, cells in enumerate(sheet.to_numpy(), 1)]
    return [row for row in rows if any(row[1])]


def _json_table(path: Path) -> pd.DataFrame:
    """Records, or a mapping of columns, as pandas writes them."""
    if suffix_of(path) == ".jsonl":
        return pd.DataFrame([row for _, row in read_jsonl(path)], dtype=object)
    text = read_text(path)
    try:
        return pd.DataFrame(json.loads(text), dtype=object)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a table ({error}). Give a list of JSON records.") from None


def require_csv(path: Path) -> None:
    """Keeps `--out` from replacing a file of another kind."""
    if suffix_of(path) != ".csv":
        raise InputError(f"--out: {path} would hold CSV. End its name in .csv.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Writes CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.astype(object).map(_escape).rename(columns=_escape)
    for position, dtype in enumerate(table.dtypes):
        if pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position])
    write_text(path, safe.to_csv(index=False, lineterminator="\n"))


def _escape(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def is_labelled(path: Path) -> bool:
    return suffix_of(path) in READERS


def read_labelled(path: Path, keep_missing: bool) -> tuple[pd.DataFrame, dict[str, dict[str, Any]]]:
    """The codes as text, and each column's `text`, `labels`, `missing` codes and if `ordinal`.

    The codes that the file declares missing are blank, unless the caller would `keep_missing`.
    """
    import pyreadstat

    reader = READERS[suffix_of(path)]
    options = {} if reader == "read_por" else {"user_missing": keep_missing}
    try:
        table, stored = getattr(pyreadstat, reader)(io.BytesIO(read_bytes(path)), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{path}: not readable as an SPSS or Stata file ({error}). Save it again, or as .csv."
        ) from None
    about = {}
    for name, values in table.items():
        declared = values.isin(stored.missing_user_values.get(name, []))
        for span in stored.missing_ranges.get(name, []):
            declared |= values.between(span["lo"], span["hi"])
        labels = stored.variable_value_labels.get(name, {})
        table[name] = cells = as_texts(values)
        spelt = {plain(cell): cell for cell in cells.unique()} if labels else {}
        about[field_name(name)] = {
            "text": stored.column_names_to_labels.get(name) or "",
            "labels": {spelt.get(plain(code), plain(code)): of for code, of in labels.items()},
            "missing": list(cells[declared].unique()),
            "ordinal": stored.variable_measure.get(name) == "ordinal",
        }
    return table, about


def has_column(path: TableSource, *names: str) -> bool:
    """Whether the file is a table with one of those columns."""
    return bool(columns_among(path, names))


def refuse_misspelt(table: pd.DataFrame, known: Sequence[str], path: object) -> None:
    """Other columns are the author's own notes, unless one looks like a field that is absent."""
    absent = [name for name in known if name not in table]
    for name in table:
        if name not in known and not _OBJECTIONS.fullmatch(name):
            for meant in get_close_matches(name, absent, n=1, cutoff=0.8):
                raise InputError(f"{path}: {name}: unknown column. Did you mean '{meant}'?")


def objections_in(cells: pd.Series) -> list[str] | None:
    """From the columns objection_1, objection_2 ..., or one that separates them by line or by |."""
    texts = [text for name, text in cells.items() if _OBJECTIONS.fullmatch(name)]
    parts = (part.strip() for text in texts for part in _parts(text))
    return [part for part in parts if part.lower() not in _NO_OBJECTION] if texts else None


def _parts(text: str) -> list[str]:
    """pandas writes a list into a cell as Python would."""
    if text.startswith("["):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return [str(part) for part in ast.literal_eval(text)]
    return re.split(r"[\n|]", text)


def read_scores(path: str | Path | pd.DataFrame) -> pd.DataFrame:
    """Columns case, predictor, metric and value, and any of seed, direction, cluster and status."""
    source = Frame(path, "scores") if isinstance(path, pd.DataFrame) else Path(path)
    table = read_table(source, [*SCORE_KEYS, "value"], optional=SCORE_EXTRAS)
    if table.empty:
        raise InputError(f"{source}: has a header but no scores. Add a row for each score.")
    for key in SCORE_KEYS:
        if (blank := table.index[table[key] == ""]).size:
            raise InputError(f"{place(source, blank[0])}: {key}: blank. Fill it in on every row.")
        spellings = pd.Series(table[key].unique())
        if key != "case" and (twins := spellings[spellings.str.lower().duplicated(False)]).size:
            raise InputError(
                f"{source}: {key}: {' and '.join(map(repr, twins))} differ only in letter case. "
                "Spell each name one way."
            )
    return table.assign(value=numbers(table["value"], source))
