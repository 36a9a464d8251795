"""What a workflow needs, what its filters let through, and where its actions come from."""

import subprocess
from pathlib import Path

import pytest

from bot.errors import InputError
from bot.replay.workflow.actions import find_sources, parse_action_options
from bot.replay.workflow.file import read_workflow_file
from bot.replay.workflow.filters import why_filtered_out
from bot.replay.workflow.obstacles import missing_programs


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def read(job, on="pull_request"):
    return read_workflow_file(write("triage.yml", f"on: {on}\njobs:\n  triage: {job}"))


@pytest.mark.parametrize(
    ("passed", "expected"), [("inherit", {"INNER"}), ("{inner: '${{ secrets.outer }}'}", {"OUTER"})]
)
def test_a_called_workflow_names_the_repositorys_secrets_only_if_it_inherits_them(passed, expected):
    step = "{if: vars.ON, run: \"cat secrets.txt ${{ secrets['INNER'] || secrets.GITHUB_TOKEN }}\"}"
    write("called.yml", f"jobs: {{one: {{steps: [{step}]}}, again: {{uses: ./called.yml}}}} # ${{{{ secrets.OLD }}}}")
    workflow = read(f"{{uses: ./called.yml, secrets: {passed}}}")
    assert (workflow.secrets, workflow.variables) == (expected, {"ON"})


def test_an_apps_key_is_known_by_the_input_that_takes_it():
    inputs = "{private-key: '${{ secrets.MINTER }}', owner: '${{ secrets.OWNER }}'}"
    workflow = read(f"{{steps: [{{uses: actions/create-github-app-token@v3, with: {inputs}}}]}}")
    assert workflow.app_secrets == {"MINTER": "APP_PRIVATE_KEY"}


@pytest.mark.parametrize(
    ("job", "on", "named"),
    [
        ("{}", "[issues, workflow_dispatch]", "an input `pr_number`"),
        ("{}", "{workflow_dispatch: {inputs: {pr: {}, why: {required: true}}}}", "input `why` is required"),
        ("{container: node}\n  label: {needs: triage}", "pull_request", "triage has `container`"),
        ("{}\n  agent: {steps: [{uses: github/gh-aw-actions/setup@v1}]}", "pull_request", "Agentic Workflows"),
        ("{steps: [{uses: actions/ai-inference@v2}]}", "pull_request", "calls Copilot"),
        ("{steps: [{run: npm i -g @github/copilot}]}", "pull_request", "calls Copilot"),
        ("{steps: [{run: 'curl https://models.github.ai/inference'}]}", "pull_request", "GitHub has retired"),
        ("{env: '${{ fromJSON(vars.ALL) }}'}", "pull_request", "List each variable"),
        ("{steps: [{run: serve, background: true}]}", "pull_request", "`background`"),
        ("{}", "{pull_request: {types: closed}}", "opened or marked ready"),
        ("{container: node}", "pull_request", "triage has `container`"),
        ("{services: {db: {image: postgres}}}", "pull_request", "triage has `services`"),
        ("{steps: [{uses: 'docker://alpine'}]}", "pull_request", "docker://alpine"),
        ("{steps: [{uses: ./outer}]}", "pull_request", "./inner needs Docker"),
    ],
)
def test_what_cannot_run_is_named(job, on, named):
    write("outer/action.yml", "runs: {using: composite, steps: [{uses: ./inner}]}")
    write("inner/action.yaml", "runs: {using: docker}")
    with pytest.raises(InputError, match=named):
        read(job, on).refuse_obstacles()


@pytest.mark.parametrize(
    "job",
    [
        "{container: node}\n  label: {needs: triage, if: always()}",
        "{steps: [{uses: actions/ai-inference@v1, with: {endpoint: 'https://example.com'}}]}",
        "{steps: [{run: \"curl ${{ vars.URL || 'https://models.github.ai' }}\"}]}",
    ],
)
def test_what_the_answer_can_do_without_is_not_refused(job):
    assert read(job).obstacles == []


@pytest.mark.parametrize(
    ("steps", "is_named"),
    [
        ([{"run": "cat a | yq .b"}], True),
        ([{"run": "1", "shell": "pwsh"}], True),
        ([{"run": "sudo apt-get install yq"}, {"run": "yq .b"}], False),
        ([{"run": "echo yq is not used"}], False),
    ],
)
def test_a_program_is_missing_unless_a_step_installs_it(monkeypatch, steps, is_named):
    monkeypatch.setenv("PATH", "")
    assert bool(list(missing_programs(steps))) is is_named


@pytest.mark.parametrize(
    ("names", "expected"),
    [("issue_number, PR-Number", "PR-Number"), ("dry, pull_request", "pull_request"), ("max_prs, number", "number")],
)
def test_a_dispatch_gets_the_number_in_the_input_that_takes_one(names, expected):
    inputs = read("{}", f"{{workflow_dispatch: {{inputs: {{{names}}}}}}}").dispatch_inputs(7)
    assert {name: value for name, value in inputs.items() if value} == {expected: "7"}


@pytest.mark.parametrize(
    ("trigger", "paths", "expected"),
    [
        ({"branches": "main"}, [], False),
        ({"branches": ["release/*"]}, [], True),
        ({"branches": ["release/v[0-9]+.x?"]}, [], True),
        ({"branches": ["*"]}, [], False),
        ({"branches-ignore": ["release/**"]}, [], False),
        ({"paths": ["*.md"]}, ["docs/a.md"], False),
        ({"paths": ["**.md"]}, ["docs/a.md"], True),
        ({"paths": ["**/a.md"]}, ["a.md"], True),
        ({"paths": ["docs/**", "!**.md"]}, ["docs/a.md"], False),
        ({"paths": ["docs/**", "!**.md", "docs/a*"]}, ["docs/a.md"], True),
        ({"paths-ignore": ["docs/**"]}, ["docs/a.md"], False),
        ({"paths-ignore": ["docs/**"]}, ["docs/a.md", "a.c"], True),
    ],
)
def test_filters_follow_githubs_patterns(trigger, paths, expected):
    assert (not why_filtered_out(trigger, "release/v12.", lambda: paths)) is expected


def publish(action):
    """Commit the action to a repository of the stand-in server, and move its tag there."""
    folder = write("server/acme/label/action.yml", action).parent
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in ("init -q", "add .", "commit -qm Change", "tag -fam Release v1"):
        subprocess.run([*git, *command.split()], check=True, capture_output=True)


@pytest.fixture
def find(monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", Path("server").absolute().as_uri())
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")

    def run(uses, *options):
        workflow = read(f"{{steps: [{{uses: '{uses}'}}]}}")
        return find_sources(workflow, parse_action_options(options), Path("store").absolute(), ["acme/replayed"])

    return run


def test_a_moved_tag_gives_new_files_and_a_pinned_commit_needs_no_server(find):
    publish("name: old")
    old = find("acme/label@v1")["acme/label@v1"]
    publish("name: new")
    assert (find("acme/label@v1")["acme/label@v1"].folder / "action.yml").read_text() == "name: new"
    Path("server").rename("gone")
    assert list(find(f"acme/label@{old.version}").values()) == [old]


def test_the_actions_of_a_composite_action_are_found_too(find):
    publish("name: inner")
    write("mine/action.yml", "runs: {using: composite, steps: [{uses: acme/label@v1}]}")
    assert set(find("acme/outer@v2", "Acme/Outer=mine")) == {"acme/outer@v2", "acme/label@v1"}


def test_the_replayed_repository_is_never_fetched_as_an_action(find):
    assert find("acme/replayed/.github/label@main")["acme/replayed@main"].folder is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--action acme/label=DIR"),
        (["label"], "Cannot read"),
        (["acme/label=nowhere"], "no such folder"),
        (["acme/label=.", "acme/lable=."], "does not use acme/lable"),
    ],
)
def test_an_action_that_is_not_found_says_how_to_name_it(find, options, message):
    with pytest.raises(InputError, match=message):
        find("acme/label@v1", *options)
