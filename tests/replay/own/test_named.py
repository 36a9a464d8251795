import pytest

from bot.errors import InputError
from bot.replay.own.named import find_named_files

ALWAYS = {".github/labeler.yml", ".github/CODEOWNERS", ".github/VOUCHED.td"}
WORKFLOW = """
on: {pull_request: {paths: [src/main.py]}}
jobs:
  triage:
    steps:
      - uses: ./action
      - run: bash ${{ github.workspace }}/tools/triage.sh
"""


@pytest.fixture
def root(tmp_path):
    names = """.github/labeler.yml .github/dependabot.yml .github/CODEOWNERS .github/VOUCHED.td .github/workflows/ci.yml
        .github/bench/truth.json .github/bench/snapshot.json .github/bench/diffs/1.diff .git/config run.sh README.md
        tools/triage.sh tools/lib/rules.txt docs/prompt.md docs/other.md src/main.py action/action.yml
        pkg/__main__.py"""
    root = tmp_path / "repo"
    for name in [*names.split(), ".github/workflows/triage.yml"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(WORKFLOW)
    (tmp_path / "outside").write_text("")
    (root / ".github/out").symlink_to(tmp_path / "outside")
    (root / ".github/answers").symlink_to("bench/truth.json")
    return root


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["./run.sh", "{pr}", "src", "../outside", "x" * 5000], {"run.sh"}),
        (
            ["sh", "-c", "tools/triage.sh --prompt=docs/prompt.md"],
            {"tools/triage.sh", "tools/lib/rules.txt", "docs/prompt.md"},
        ),
        (["python", "-m", "pkg"], {"pkg/__main__.py"}),
        (["cat", ".github/bench/truth.json", ".git/config"], set()),
    ],
)
def test_a_command_brings_what_it_names(root, command, expected):
    assert set(find_named_files(root, command)) == ALWAYS | expected


def test_a_workflow_brings_itself_and_what_its_jobs_name(root):
    expected = {".github/workflows/triage.yml", "action/action.yml", "tools/triage.sh", "tools/lib/rules.txt"}
    assert set(find_named_files(root, workflow=root / ".github/workflows/triage.yml")) == ALWAYS | expected


def test_an_agent_path_brings_neither_a_benchmark_nor_what_is_hidden(root):
    own = find_named_files(root, agent_paths=[root], hidden=[root / "docs"])
    assert "src/main.py" in own
    assert not [name for name in own if name.startswith(("docs/", ".git/", ".github/bench"))]


@pytest.mark.parametrize("name", ["missing", "../outside"])
def test_an_agent_path_must_lie_in_the_repository(root, name):
    with pytest.raises(InputError, match="is not in"):
        find_named_files(root, agent_paths=[root / name])
