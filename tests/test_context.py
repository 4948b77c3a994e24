import colorsys
from contextlib import closing

import pytest

from evalkit.context import BenchmarkSettings, Context


@pytest.mark.slow
def test_a_file_is_hidden_even_from_a_judge_that_started_early():
    program = f"open({colorsys.__file__!r})"
    with closing(Context("mine", BenchmarkSettings())) as context:
        context.start_judge()
        assert context.judge.run(program).result().exit_status == 0
        context.hide([colorsys.__file__])
        assert context.judge.run(program).result().exit_status == 1
