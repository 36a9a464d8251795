"""Proposals as databases and data frames export them: the repository apart, and one row for each label."""

from pathlib import Path

import pytest

from bot.errors import InputError
from bot.formats.truth import Settled, Truth
from bot.storage.proposals.files import ProposalReader


def read(text, repos=("acme/one",)):
    Path("p.txt").write_text(text)
    truth = Truth(schema_version=1, snapshot_ref="0" * 64, truths=[Settled(f"{repo}#1", "merge") for repo in repos])
    return list(ProposalReader([Path("p.txt")], truth))


@pytest.mark.parametrize(
    "text",
    [
        "repo,pr,action\nacme/one,1,merge\nAcme/Two,1,close",
        "Repository,pr,action\nhttps://github.com/acme/one/,1,merge\nhttps://github.com/acme/two.git,#1,close",
        "repo_name,pr,action\none,1,merge\ntwo,acme/two#1,close",
        "owner,repo,pr,action\nacme,one,1,merge\nacme,two,1,close",
        '{"repo": "acme/one", "pr": 1, "action": "merge"}\n{"repository": "two", "pr": "1", "action": "close"}',
        '[{"repoFullName": "acme/one", "pr": 1, "action": "merge"}, {"repo": "acme/two", "pr": 1, "action": "close"}]',
    ],
)
def test_each_entry_goes_to_its_own_repository(text):
    found = [(proposal.work_unit_id, proposal.answer) for proposal in read(text, ["acme/one", "acme/two"])]
    assert found == [("acme/one#1", "merge"), ("acme/two#1", "close")]


@pytest.mark.parametrize(
    "text",
    [
        "repo,pr,action\nacme/one,1,merge\nother/one,1,close",
        "owner,repo,pr,action\nacme,one,1,merge\nother,one,1,close",
        '{"repo": "acme/one", "pr": 1, "action": "merge"}\n{"repo": "other/one", "pr": 1, "action": "close"}',
    ],
)
def test_an_entry_of_another_repository_replaces_nothing(text):
    assert [proposal.work_unit_id for proposal in read(text)] == ["acme/one#1", "other/one#1"]


def test_a_name_that_two_repositories_share_is_refused():
    with pytest.raises(InputError, match="'one' names several"):
        read("repo,pr,action\none,1,merge", ["acme/one", "other/one"])


def test_one_row_for_each_label_is_one_proposal():
    found = read("pr,action,labels\n1,label,bug\n1,label,docs\n1,label,bug\n2,merge,\n3,label,ci\n3,label,gui")
    assert [proposal.labels for proposal in found] == [("bug", "docs"), (), ("ci", "gui")]


@pytest.mark.parametrize(
    "text",
    [
        "pr,action,labels\n1,merge,bug\n1,close,docs",
        "pr,action,labels\n1,merge,['bug']\n1,merge,['docs']",
        '{"pr": 1, "action": "merge", "labels": ["bug"]}\n{"pr": 1, "action": "merge", "labels": ["docs"]}',
    ],
)
def test_another_action_or_a_whole_list_replaces_the_labels(text):
    assert read(text)[-1].labels == ("docs",)


@pytest.mark.parametrize("truth", ["close", "1"])
def test_a_label_column_that_holds_the_truth_is_ignored(truth):
    assert read(f"pr,action,label\n1,merge,{truth}")[0].labels == ()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("repo,pr,action\ntwo,1,merge", "p.txt:2: `repo`: 'two' names none"),
        ("repo,pr,action\nacme/two,acme/one#1,merge", "but `pr` names 'acme/one'"),
        ('{"repo": {"id": 7}, "pr": 1, "action": "merge"}', "`repo`: cannot read"),
        ("pr,action,labels\n1,label,bug\n2,label,bug\n1,label,docs", "p.txt:4: `labels`: line 2 gives this PR another"),
        ("pr,action,labels,confidence\n1,label,bug,0.9\n1,label,docs,0.6", "keep one row for the PR"),
        ("pr,action,labels\n" + "".join(f"1,label,area {n}\n" for n in range(21)), "21 names are too many"),
        ("pr,action,label\n1,label,bug\n1,label,docs", "rename it `labels`"),
        ('{"pr": 1, "action": "label", "label": "bug"}', "rename it `labels`"),
        ('{"pr": 1, "action": "label", "labels": "bug"}', "`labels`: not a list"),
    ],
)
def test_what_is_ambiguous_names_its_cause(text, said):
    with pytest.raises(InputError) as raised:
        read(text)
    assert said in str(raised.value)
