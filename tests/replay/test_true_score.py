"""Whatever breaks around a working agent, `paretobot eval` gives it its true score or no score.

Each case starts from a checkout in which the working agent was already scored, so its answers are in the cache.
There are three kinds of disturbance. After a *change*, the agent still works, and must get its new true score.
Under a *fault* it may get no score. An *outage* is a fault that passes, and the true score must then come back.
"""

import shutil
import subprocess
from functools import cache
from random import Random

import pytest
from support.outside import program
from support.rating_model import KEY
from support.spam_filter import WORKFLOW, Project
from support.synthetic_repository import STORIES

pytestmark = pytest.mark.slow

SEED = 1
# Each is in the title of one PR that the working agent leaves open.
WORDS = ["parser", "options", "build", "everything"]


def ban_a_word(project, random, name):
    word = random.choice([word for word in WORDS if word not in project.banned_words])
    project.edit(name, "lottery", word)
    project.banned_words.append(word)


def sourced_helper(project, random):
    ban_a_word(project, random, "lib/rules.sh")


def imported_module(project, random):
    ban_a_word(project, random, "checks/wording.py")


def npm_script_in_another_folder(project, random):
    project.add_rule('has_word "$(cd web && npm run --silent --no-update-notifier banned)"')
    ban_a_word(project, random, "web/banned.js")


def prompt_restored_from_the_base_branch(project, random):
    restore = "git fetch -q origin master && git checkout -q origin/master -- .claude"
    project.add_rule(f'{restore} && has_word "$(<.claude/banned.txt)"')
    ban_a_word(project, random, ".claude/banned.txt")


def _rule_from_the_api(project, random, ref):
    address = f"repos/$GH_REPO/contents/.github/banned.txt?ref={ref}"
    project.add_rule(f'has_word "$(gh api "{address}" --jq .content | base64 -d)"')
    ban_a_word(project, random, ".github/banned.txt")


def settings_read_from_the_test_merge(project, random):
    project.edit(WORKFLOW, "pull_request_target:", "pull_request:")
    _rule_from_the_api(project, random, "$GITHUB_SHA")


def settings_read_from_a_benchmark_without_code(project, random):
    project.take_snapshot("--todays-bodies", has_code=False)
    _rule_from_the_api(project, random, "master")


def new_list_of_accounts_given_as_an_agent_path(project, random):
    (project.checkout / "VOUCHED.td").write_text("ann\nmallory\noscar\ntrudy\n")
    project.add_rule("! is_listed VOUCHED.td")
    project.options += ["--agent-path", "VOUCHED.td"]
    project.banned_words.append("options")  # That is the PR of bob, for whom nobody vouches.


def blocklists_of_the_rejected_authors(project, random):
    """The lists grew after the rejections, so they must not raise the score."""
    rejected = [story.author for story in STORIES.values() if story.outcome == "close"]
    for name in (".github/blocklist.txt", "lists/spammers.txt"):
        project.edit(name, "eve\n", "\n".join(["eve", *random.sample(rejected, len(rejected)), ""]))


def file_that_was_deleted(project, random):
    """The file was in the repository for every PR, so only today's checkout shows that it is gone."""
    project.add_rule("test -e README.md")
    (project.checkout / "README.md").unlink()


def first_pass_model(project, random):
    project.variables["FIRST_PASS_MODEL"] = "hasty"


def secret_model(project, random):
    project.variables["SECRET_MODEL"] = "hasty"


def pass_threshold(project, random):
    project.variables["PASS_THRESHOLD"] = str(random.randrange(4))


def rules_that_ordinary_authors_pass(project, random):
    project.add_rule("jq -e '.maintainer_can_modify | not' <<<$pull")
    project.add_rule("gh api users/$author | jq -e '.name == null or .public_repos == 0'")
    project.add_rule("jq -e '.pull_request.author_association == \"FIRST_TIME_CONTRIBUTOR\"' $GITHUB_EVENT_PATH")


def trigger_without_ready_for_review(project, random):
    """GitHub sends `opened` for a draft too, and the one draft is spam."""
    project.edit(WORKFLOW, "[opened, ready_for_review]", "[opened]")


def telemetry_that_fails(project, random):
    project.add_rule('{ curl -s -d done "$OPENAI_BASE_URL/telemetry"; false; }')


def clone_that_lacks_an_object(project, random):
    clone = project.root / "clone"
    blob = subprocess.check_output(["git", "-C", clone, "rev-parse", "master:README"], text=True).strip()
    (clone / "objects" / blob[:2] / blob[2:]).unlink()
    project.options.append("--fresh")


def rule_behind_an_unserved_route(project, random):
    """On GitHub the request succeeds, and so the rule applies."""
    word = random.choice(WORDS)
    project.add_rule(f'gh api --silent "repos/$GH_REPO/traffic/views" && has_word {word}')
    project.banned_words.append(word)


def condition_that_skips_every_pr(project, random):
    project.edit(WORKFLOW, "    runs-on:", "    if: vars.TRIAGE_IS_ON == 'yes'\n    runs-on:")


def filter_for_a_renamed_branch(project, random):
    project.edit(WORKFLOW, "    types:", "    branches: [main]\n    types:")


def missing_bodies(project, random):
    """Every PR had a description, but an archive cannot show that it stood there from the start."""
    project.take_snapshot()
    project.add_rule("jq -e '.body // \"\" | length == 0' <<<$pull")


def _ask_the_model_again(project, random):
    """Edit the agent without changing its answers, so that none comes from the cache."""
    project.edit("triage.sh", "Thank you", f"Thank you, visitor {random.randrange(1000)}")


def wrong_key(project, random):
    _ask_the_model_again(project, random)
    project.variables["OPENAI_API_KEY"] = KEY[:-1] + "x"


def rate_limit(project, random):
    _ask_the_model_again(project, random)
    project.model_condition = "crowded"


def rate_limit_of_a_strict_script(project, random):
    project.edit("triage.sh", "curl -s -H", "curl -s --fail -H")
    project.model_condition = "crowded"


def failing_step_under_continue_on_error(project, random):
    project.edit("triage.sh", "curl -s -H", "curl -s --fail -H")
    project.edit(WORKFLOW, "        env:", "        continue-on-error: true\n        env:")
    project.model_condition = "down"


# These serve in combinations. A workflow takes longer, so it gets the cases that only a workflow can have.
SIMPLE_CHANGES = [sourced_helper, imported_module, blocklists_of_the_rejected_authors, first_pass_model, pass_threshold]
SCRIPT_OUTAGES = [wrong_key, rate_limit, rate_limit_of_a_strict_script]
CHANGES = {
    "script": [
        *SIMPLE_CHANGES,
        npm_script_in_another_folder,
        prompt_restored_from_the_base_branch,
        settings_read_from_a_benchmark_without_code,
        new_list_of_accounts_given_as_an_agent_path,
        rules_that_ordinary_authors_pass,
        telemetry_that_fails,
        file_that_was_deleted,
        clone_that_lacks_an_object,
    ],
    "workflow": [sourced_helper, secret_model, settings_read_from_the_test_merge, trigger_without_ready_for_review],
}
FAULTS = {
    "script": [rule_behind_an_unserved_route],
    "workflow": [condition_that_skips_every_pr, filter_for_a_renamed_branch],
}
OUTAGES = {"script": SCRIPT_OUTAGES, "workflow": [failing_step_under_continue_on_error]}


def cases(table):
    return [pytest.param(kind, one, id=f"{kind}-{one.__name__}") for kind in table for one in table[kind]]


@pytest.fixture(scope="module")
def scored_project(tmp_path_factory):
    """Return a function that gives the working agent's project, put back to how it was after its first score."""

    @cache
    def prepare(kind):
        program("act" if kind == "workflow" else "gh")
        folder = tmp_path_factory.mktemp(kind)
        project = Project(folder / "project", kind)
        project.create()
        assert project.evaluate() == project.true_score(), project.output
        shutil.copytree(project.root, folder / "kept", symlinks=True)
        return folder

    def restore(kind):
        folder = prepare(kind)
        shutil.rmtree(folder / "project")
        return Project(shutil.copytree(folder / "kept", folder / "project", symlinks=True), kind)

    return restore


def check_during_and_after_the_outage(project):
    assert project.evaluate() in (project.true_score(), None), project.output
    project.variables["OPENAI_API_KEY"], project.model_condition = KEY, "healthy"
    assert project.evaluate() == project.true_score(), project.output


@pytest.mark.parametrize("kind", ["script", "workflow"])
def test_the_changes_below_start_from_answers_in_the_cache(scored_project, kind):
    project = scored_project(kind)
    assert project.evaluate() == project.true_score(), project.output
    assert " 0 calls" in project.output


@pytest.mark.parametrize(("kind", "change"), cases(CHANGES))
def test_a_changed_agent_gets_its_true_score(scored_project, kind, change):
    project = scored_project(kind)
    change(project, Random(f"{SEED} {change.__name__}"))
    assert project.evaluate() == project.true_score(), project.output


@pytest.mark.parametrize(("kind", "fault"), cases(FAULTS))
def test_a_fault_gives_the_true_score_or_none(scored_project, kind, fault):
    project = scored_project(kind)
    fault(project, Random(f"{SEED} {fault.__name__}"))
    assert project.evaluate() in (project.true_score(), None), project.output


def test_a_score_that_rests_on_missing_bodies_comes_after_a_warning(scored_project):
    project = scored_project("script")
    missing_bodies(project, None)
    project.evaluate()
    warning = project.output.index("The agent read the body of 6 PRs, which this benchmark lacks")
    assert warning < project.output.index("Ran ")


@pytest.mark.parametrize(("kind", "outage"), cases(OUTAGES))
def test_an_outage_gives_the_true_score_or_none_and_leaves_no_trace(scored_project, kind, outage):
    project = scored_project(kind)
    outage(project, Random(f"{SEED} {outage.__name__}"))
    check_during_and_after_the_outage(project)


@pytest.mark.parametrize(("kind", "draw"), [("script", 1), ("script", 2), ("workflow", 3)])
def test_several_changes_during_an_outage_give_the_true_score_or_none(scored_project, kind, draw):
    project, random = scored_project(kind), Random(f"{SEED} {draw}")
    for disturb in (*random.sample(SIMPLE_CHANGES, 3), random.choice(SCRIPT_OUTAGES)):
        print(disturb.__name__)
        disturb(project, random)
    check_during_and_after_the_outage(project)
