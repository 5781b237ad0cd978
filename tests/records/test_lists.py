"""The lists that people may open in a spreadsheet."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from belieflab.records.sheets.lists import read_list, write_list


@given(st.lists(st.text('ab1,;|"# =\n', max_size=12), min_size=1, max_size=4))
def test_any_text_comes_back_as_it_was_written(texts):
    texts = ["\n".join(line.strip() for line in text.strip().splitlines()) for text in texts]
    rows = [{"text": text, "participant": "P01"} for text in texts]
    write_list(Path("list.csv"), ["text", "participant"], rows)
    assert list(read_list(Path("list.csv"), ["text", "participant"]).values()) == rows
