import pytest
from msgspec.json import encode

from bot.formats.proposals import Proposal
from bot.formats.truth import Settled
from bot.runs.evaluate import evaluate_proposals
from bot.storage.benchmark import read_snapshot, read_truth


def result_with(benchmark, label):
    ids = [task.work_unit_id for task in read_snapshot(benchmark).tasks]
    return evaluate_proposals(benchmark, [Proposal(id_, "merge", labels=(label,)) for id_ in ids])


@pytest.mark.parametrize("name", ["AUTH_LABEL", "AUTH_AREA"])
def test_masking_leaves_the_score_of_a_maintainers_label(synthetic, monkeypatch, name):
    truth = read_truth(synthetic)
    next(entry for entry in truth.truths if isinstance(entry, Settled)).labels = ["Refactoring"]
    (synthetic / "truth.json").write_bytes(encode(truth))
    monkeypatch.setenv(name, "Refactoring")
    assert result_with(synthetic, "Refactoring").labels.per_label["Refactoring"].true_positive == 1


def test_a_secret_that_is_given_as_a_label_is_not_in_the_result(synthetic, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "synthetic-secret")
    assert b"synthetic-secret" not in encode(result_with(synthetic, "synthetic-secret"))
