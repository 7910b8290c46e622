import csv

from hypothesis import given
from hypothesis import strategies as st

from spidey_project.base.spreadsheets import csv_text


@given(st.lists(st.text('a;,=+-@" \t\n', max_size=6), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(row, separator):
    [cells] = csv.reader(csv_text([row]).splitlines(), delimiter=separator)
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_other_text_stays_as_it_is():
    assert csv_text([["a;b", "a;=1+1", "1+1=2"]]) == "a;b,a;'=1+1,1+1=2\r\n"
