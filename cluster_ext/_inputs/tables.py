"""An untidy table, split into the variables to cluster and the rest, with a reason for each."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from .arrays import (
    Names,
    as_floats,
    check_finite,
    check_table_shape,
    frame_columns,
    is_frame,
    names_of,
)
from .columns import Column, counts_rows, holds_dates, names_an_identifier, read_column
from .lists import as_list

MAX_CATEGORIES = 20  # a cross-table with more is no longer read at a glance


@dataclass(frozen=True, eq=False)
class Table:
    variables: pd.DataFrame  # float64, with NaN where missing; indexed by the rows' names
    outside: dict[Hashable, pd.Series]  # not clustered, but fit to compare with clusters
    set_aside: dict[Hashable, str]  # each column that is not a variable, and why
    converted: dict[Hashable, str]  # each variable that was text, and how it was read
    decimals: dict[Hashable, str | None]
    spoilt: list[Hashable]  # set aside, though probably meant as variables


def read_table(data: Any, columns: Any = None, outside: Any = None, name: str = "X") -> Table:
    """Sort the columns of a frame or array. `columns` and `outside` overrule the sorting."""
    series, rows = _split(data, name)
    n = len(rows)
    held_out, extra = _read_outside(outside, series, rows)
    chosen = None if columns is None else _pick(columns, series, "columns")
    if both := [label for label in chosen or [] if label in held_out]:
        raise ValueError(f"column {both[0]!r} is named in both columns and outside")
    read: dict[Hashable, Column] = {}
    set_aside: dict[Hashable, str] = {}
    for label, cells in series.items():
        unwanted = label in held_out or (chosen is not None and label not in chosen)
        try:
            read[label] = read_column(cells, label, rows)
        except TypeError, ValueError:
            if not unwanted:
                raise
            read[label] = Column("categories", np.asarray(cells))
        if unwanted:
            set_aside[label] = "held out" if label in held_out else "not chosen"
        elif chosen is not None:
            read[label] = _demand_numbers(cells, label, rows)
        elif reason := _unfit(read[label], label, may_be_serial=len(series) > 1):
            set_aside[label] = reason
        if label not in set_aside and not _varies(read[label].values):
            set_aside[label] = "constant"
    kept = [label for label in series if label not in set_aside]
    if not kept:
        raise ValueError(_nothing_to_cluster(set_aside, name))
    rows = _row_names(rows, read)
    values = np.column_stack([read[label].values for label in kept])
    check_columns(values, Names(rows, kept), name)
    comparable = {
        label: column
        for label, column in read.items()
        if (label in held_out and column.kind != "nested")
        or (label in set_aside and _is_category(column, n))
    }
    return Table(
        pd.DataFrame(values, rows, pd.Index(kept, tupleize_cols=False)),
        {label: pd.Series(c.values, rows, name=label) for label, c in (comparable | extra).items()},
        set_aside,
        {label: read[label].remark for label in kept if read[label].remark},
        {label: read[label].decimal for label in kept},
        [label for label, reason in set_aside.items() if reason.startswith("not all numbers")],
    )


def read_new_rows(data: Any, table: Table, name: str = "X") -> np.ndarray:
    """The table's variables from new rows: by name from a frame, by position from an array."""
    series, rows = _split(data, name, min_rows=0)
    wanted = list(table.variables.columns)
    if not is_frame(data) and not isinstance(data, Mapping):
        if len(series) == len(wanted):
            series = dict(zip(wanted, series.values(), strict=True))
        elif set(series) != {*wanted, *table.set_aside}:
            raise ValueError(
                f"{name} must have the {len(wanted)} columns {wanted}, got {len(series)}"
            )
    if absent := [label for label in wanted if label not in series]:
        raise ValueError(f"{name} must have every clustered column, but lacks {absent}")
    values = np.column_stack(
        [_demand_numbers(series[c], c, rows, table.decimals[c]).values for c in wanted]
    )
    check_columns(values, Names(rows, wanted), name)
    return values


def check_columns(values: np.ndarray, names: Names, name: str, allow_missing: bool = True) -> None:
    """Name the offending column without its position, which is not the one in the user's table."""
    for label, column in zip(names.columns or (), values.T, strict=True):
        check_finite(column, f"column {label!r} of {name}", names, allow_missing=allow_missing)


def _split(data: Any, name: str, min_rows: int = 2) -> tuple[dict[Hashable, Any], pd.Index]:
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise TypeError(f"{name} must be a frame or an array: read the file with pandas.read_csv")
    if isinstance(data, Mapping | pd.Series):
        data = pd.DataFrame(data)
    if not is_frame(data):
        data = as_floats(data, name)
        check_table_shape(data, name, min_rows)
        return dict(enumerate(data.T)), pd.RangeIndex(len(data))
    check_table_shape(np.broadcast_to(0, data.shape), name, min_rows)
    labels = pd.Index(list(data.columns), tupleize_cols=False)
    if labels.has_duplicates:
        repeated = labels[labels.duplicated()].tolist()[0]
        raise ValueError(f"{name} must have distinct column names, but repeats {repeated!r}")
    if len(labels) == 1 and isinstance(labels[0], str) and set(labels[0]) & set(";\t|"):
        raise ValueError(
            f"{name} has the single column {labels[0]!r:.80}, so its file was probably read with "
            "the wrong separator: pass sep= to read_csv, and decimal=',' if numbers have commas"
        )
    index = names_of(data).rows
    return dict(frame_columns(data)), pd.RangeIndex(len(data)) if index is None else index


def _pick(wanted: Any, series: Mapping[Hashable, Any], name: str) -> list[Hashable]:
    labels = as_list(wanted)
    for label in labels:
        if not isinstance(label, Hashable) or label not in series:
            close = get_close_matches(str(label), [str(known) for known in series], 1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"{name} must name columns of X, but {label!r} is not one{hint}")
    return labels


def _read_outside(
    outside: Any, series: Mapping[Hashable, Any], rows: pd.Index
) -> tuple[list[Hashable], dict[Hashable, Column]]:
    """The names of the table's own columns to hold out, and any further variables."""
    if outside is None:
        return [], {}
    if is_frame(outside) or isinstance(outside, Mapping):
        given = dict(frame_columns(outside))
    elif hasattr(outside, "dtype") and not isinstance(outside, pd.Index):
        given = {getattr(outside, "name", None) or "outside": outside}
    elif isinstance(outside, list) and len(outside) == len(rows) > len(series):
        given = {"outside": outside}
    else:
        return _pick(outside, series, "outside"), {}
    for label, cells in given.items():
        if len(cells) != len(rows):
            raise ValueError(
                f"outside must have a value for each of {len(rows)} rows, "
                f"but {label!r} has {len(cells)}"
            )
        shuffled = isinstance(cells, pd.Series) and not cells.index.equals(rows)
        if shuffled and cells.index.isin(rows).all():
            raise ValueError(f"outside must be in the row order of X, but {label!r} is not")
    extra = {label: read_column(cells, label, rows) for label, cells in given.items()}
    return [label for label in given if label in series], extra


def _demand_numbers(
    cells: Any, label: Hashable, rows: Sequence[Hashable], decimal: str | None = None
) -> Column:
    column = read_column(np.asarray(cells), label, rows, decimal)
    if column.kind != "numbers":
        why = column.remark or f"it holds {'text' if column.kind == 'categories' else column.kind}"
        raise TypeError(f"column {label!r} must hold numbers to be clustered, but {why}")
    return column


def _unfit(column: Column, label: Hashable, may_be_serial: bool) -> str:
    """Why a column is no variable to cluster; empty if it is one."""
    if column.kind == "spoilt numbers":
        return f"not all numbers: {column.remark}"
    if column.kind == "categories":
        return "identifier" if _is_identifier(column) else "text"
    if column.kind != "numbers":
        return {"dates": "dates or times", "nested": "lists or records"}[column.kind]
    present = column.values[~np.isnan(column.values)]
    if len(present) < len(column.values) / 2:
        return "more than half missing" if len(present) else "empty"
    if holds_dates(label, present):
        return "dates, as numbers"
    saved_index = label in ("Unnamed: 0", "") and (np.diff(present) > 0).all()
    if (names_an_identifier(label) or saved_index) and (present == np.round(present)).all():
        return "identifier or code, by its name"
    return "serial numbers" if may_be_serial and counts_rows(present) else ""


def _varies(numbers: np.ndarray) -> bool:
    return bool(np.fmin.reduce(numbers) < np.fmax.reduce(numbers))


def _is_identifier(column: Column) -> bool:
    if column.kind != "categories":
        return False
    present = pd.Series(column.values).dropna()
    return present.is_unique and len(present) > 2


def _is_category(column: Column, n: int) -> bool:
    return column.kind == "categories" and (
        2 <= pd.Series(column.values).nunique() <= min(MAX_CATEGORIES, n // 2)
    )


def _row_names(rows: pd.Index, read: Mapping[Hashable, Column]) -> pd.Index:
    """The frame's own index, or else the first text column that names every row."""
    if rows.equals(pd.RangeIndex(len(rows))):
        for label, column in read.items():
            if _is_identifier(column) and not pd.isna(column.values).any():
                return pd.Index(np.asarray(column.values), name=label)
    return rows


def _nothing_to_cluster(set_aside: Mapping[Hashable, str], name: str) -> str:
    reasons = [f"{label!r:.60} ({reason})" for label, reason in set_aside.items()]
    message = f"{name} has no numeric column that varies: {'; '.join(reasons[:4])}"
    message += f"; and {len(reasons) - 4} more." if len(reasons) > 4 else "."
    if len(set_aside) == 1:
        return message + " If it came from a file, check the separator (sep=) and any title rows."
    if any(reason.startswith("not all numbers") for reason in set_aside.values()):
        return message + " Remove any title, unit, note or repeated header rows."
    hint = " To cluster categories, use agglomerate with metric='gower'."
    return message + hint * ("text" in set_aside.values())
