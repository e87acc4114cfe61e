"""Every reader returns the same rows for each serialization of a table."""

import pytest

from simstore.io.files import open_input_file
from simstore.io.options import ReadOptions
from tests.support.file_variants import FILE_VARIANTS, write_file
from tests.support.table_readers import SAMPLE_COLUMNS_BY_READER, get_expected_rows, get_sample_table


@pytest.mark.parametrize("variant", FILE_VARIANTS)
@pytest.mark.parametrize("reader", SAMPLE_COLUMNS_BY_READER)
def test_reader_returns_the_sample_rows_for_each_variant(tmp_path, reader, variant):
    if variant == "repeated header" and len(SAMPLE_COLUMNS_BY_READER[reader]) == 1:
        pytest.skip("In a single-column table, a repeated header is indistinguishable from a word.")
    name, content, *option = FILE_VARIANTS[variant](get_sample_table(reader))
    options = ReadOptions.from_arguments(**{option[0].removeprefix("--"): option[1]} if option else {})
    assert reader(open_input_file(write_file(tmp_path, name, content), options)) == get_expected_rows(reader)
