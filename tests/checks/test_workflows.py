import pytest

from bot.checks.workflows import parse_workflow
from bot.errors import InputError


def parse(*steps, top=""):
    return parse_workflow("w.yml", f"{top}\njobs:\n  gate:\n    steps: [{', '.join(steps)}]")


@pytest.mark.parametrize("written", ["push", "[push]", "{push: }"])
def test_triggers_are_read_in_each_of_their_forms(written):
    assert list(parse(top=f"on: {written}").triggers) == ["push"]


@pytest.mark.parametrize(
    "step", ["{uses: a/paretobot@v1}", "{run: paretobot action}", "{uses: ./, with: {agent: a, benchmark: b}}"]
)
def test_only_steps_that_run_paretobot_are_kept(step):
    assert len(parse("{uses: actions/checkout@v6}", step).steps) == 1


def test_a_step_inherits_the_workflows_permissions_and_variables():
    (step,) = parse("{uses: a/paretobot@v1, env: {B: b}}", top="permissions: read-all\nenv: {A: a}").steps
    assert "read-all" in step.permissions
    assert step.env == {"A": "a", "B": "b"}


def test_a_continued_run_line_is_read_whole():
    (command,) = parse(r'{run: "# paretobot run old\nparetobot run b \\\n --agent a\nls"}').agent_commands
    assert command.arguments.split() == ["b", "--agent", "a"]


def test_broken_yaml_is_bad_input():
    with pytest.raises(InputError, match="not valid YAML"):
        parse_workflow("w.yml", "on: [")
