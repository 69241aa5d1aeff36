"""CSV files, as people type them and as spreadsheets save them."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

from gddne.runtime.errors import GddneError
from gddne.runtime.files import read_text

FORMULA_SIGNS = tuple("=+-@")


def csv_line(*cells: object) -> str:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(
        f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_SIGNS) else cell
        for cell in cells
    )
    return line.getvalue()


def text_of(cell: str) -> str:
    """Without the apostrophe that `csv_line` adds."""
    return cell.removeprefix("'") if cell[1:].startswith(FORMULA_SIGNS) else cell


def number_of(cell: str) -> float:
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def read_table(table: Path, columns: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """The filled rows under the header, with their line numbers. The header sets the separator."""
    text, wanted = read_text(table), [column.casefold() for column in columns]
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error:
            continue
        for index, (_, cells) in enumerate(rows):
            header = [cell.casefold() for cell in cells]
            if all(header.count(column) == 1 for column in wanted):
                places = dict(zip(columns, map(header.index, wanted)))
                body = [(line, row) for line, row in rows[index + 1 :] if any(row)]
                for line, row in body:
                    if len(row) <= max(places.values()) or any(row[len(header) :]):
                        raise GddneError(
                            table, f"line {line} does not match the header", "Mend that line."
                        )
                return [(line, {k: row[at] for k, at in places.items()}) for line, row in body]
    raise GddneError(table, "it has no header", f"Start it with the line {','.join(columns)}.")
