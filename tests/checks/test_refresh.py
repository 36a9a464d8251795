import pytest
from support.workflows import GOOD, TRUTHS


@pytest.mark.parametrize("spelling", ["{workspace}/.paretobot", "./.paretobot/", ".paretobot/truth.json"])
def test_a_refresh_passes_however_the_benchmarks_path_is_written(runner, github, spelling):
    benchmark = spelling.format(workspace=runner.workspace)
    runner.push(GOOD, benchmark=benchmark)
    runner.set_truth([*TRUTHS, "hold"])
    github.open_pull(7)
    github.changed[7] = [".paretobot/truth.json"]
    assert runner.pull_request(7, GOOD, benchmark=benchmark).code == 0
