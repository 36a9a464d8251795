import re

import pytest


@pytest.fixture
def calls(run):
    """Run an agent on two tasks, in one process, and return how many calls it took."""

    def count(agent, *options):
        return int(re.search(r"(\d+) calls?,", run(agent, "--shard", "1/30", "--jobs", "1", *options))[1])

    return count
