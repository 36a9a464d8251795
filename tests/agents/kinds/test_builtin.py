import pytest


@pytest.fixture
def shards(cli, synthetic, runner):
    paths = [runner.workspace / f"shard-{index}.jsonl" for index in (1, 2, 3)]
    for index, path in enumerate(paths, 1):
        cli("run", synthetic, "--agent", "builtin:track-record", "--out", path, "--shard", f"{index}/3")
    return paths


def test_shards_add_up_to_the_whole_run(cli, run, synthetic, shards):
    run("builtin:track-record")
    assert cli("score", synthetic, *shards).stdout == cli("score", synthetic, "p.jsonl").stdout


def test_the_action_takes_a_glob_of_shards(synthetic, runner, shards):
    assert runner.push(proposals="shard-*.jsonl", benchmark=synthetic).outputs["coverage"] == "1"


def test_a_missing_shard_is_an_error(synthetic, runner, shards):
    shards[1].unlink()
    assert "Missing shard 2/3" in runner.push(proposals="shard-*.jsonl", benchmark=synthetic).log
