"""Real programs run under strace in a small repository, as in a probe."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.builders import at, pull
from support.outside import program
from support.replay import history_of

from bot.agents.cache.tracing import EVERY_USE, TraceReader, trace_prefix
from bot.agents.cache.version import checksum_of
from bot.history.timeline import ChangedFile, Revision
from bot.replay.own.files import OwnFiles
from bot.replay.own.observed import Probe
from bot.replay.own.telltale import Telltales

FILES = {
    "lib/rules.sh": "true",
    "lib/unused.sh": "true",
    "rules.d/a.sh": "true",
    "rules.d/b.sh": "true",
    "checks/__init__.py": "",
    "checks/wording.py": "",
    "prompts/é > 1.md": "Be fair.",
    "src/a.c": "a",
    "src/b.c": "b",
    **{f"src/more{number}.c": "more" for number in range(8)},
    "tests/c.c": "c",
    "words.txt": "spam",
    "blocked.txt": "author",
}
PYTHON = f"{sys.executable} -BS -c"


@pytest.fixture
def learn(tmp_path):
    """Run one probe for each script, and return the files that they show to be the agent's."""
    program("strace")
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    revisions = [Revision(at(), "b" * 40, "a" * 40, files=[ChangedFile("src/a.c", "modified", 1, 1)])]
    history = history_of(*(pull(number=number, revisions=revisions) for number in range(1, 7)))

    def run(*scripts):
        probes = [Probe() for _ in scripts]
        for probe, script in zip(probes, scripts, strict=True):
            subprocess.run([*trace_prefix(tmp_path / "log", EVERY_USE), "bash", "-c", script], capture_output=True)
            probe.add(TraceReader(tmp_path / "log", Path.cwd()), Path.cwd())
        return OwnFiles({}, [], [], Telltales([history])).learn(probes)

    return run


def existing(reads):
    return {name for name, checksum in reads.items() if checksum and (Path(name).is_file() or "*" in name)}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cd lib && . ./rules.sh", {"lib/rules.sh"}),
        (f"{PYTHON} 'import checks.wording'", {"checks/__init__.py", "checks/wording.py", "checks/*"}),
        ("cat 'prompts/é > 1.md'", {"prompts/é > 1.md"}),
        ("grep -q spam words.txt", {"words.txt"}),
        ("git show origin/main:words.txt", {"words.txt"}),
        ("test -e words.txt", {"words.txt"}),
        ("for rule in rules.d/*.sh; do . $rule; done", {"rules.d/a.sh", "rules.d/b.sh", "rules.d/*.sh", "rules.d/*"}),
        ("mkdir -p ../w/.git && cp -R lib ../w && : > ../w/.git/HEAD && . ../w/lib/rules.sh", {"lib/rules.sh"}),
    ],
)
def test_a_file_that_the_agent_uses_is_its_own(learn, script, expected):
    assert existing(learn(script, script)) == expected


@pytest.mark.parametrize(
    "search",
    [
        "grep -r spam .",
        "cat src/*.c",
        "grep spam src/*.c",
        "find src tests -type f | xargs grep spam",
        "find src -name '*.c' | xargs cat",
        f"""find src -type f | {PYTHON} 'import sys; [open(name.strip()).read() for name in sys.stdin]'""",
        f"""{PYTHON} 'import glob; [open(name).read() for name in glob.glob("**/*.c", recursive=True)]'""",
    ],
)
def test_a_search_through_the_repository_brings_no_files(learn, search):
    script = f". lib/rules.sh; {search}"
    assert existing(learn(script, script)) == {"lib/rules.sh"}


LOAD_CHECKS = f"""{PYTHON} 'import pkgutil
for one in pkgutil.iter_modules(["checks"]): __import__("checks." + one.name)'"""


@pytest.mark.parametrize(
    ("script", "added"),
    [
        (LOAD_CHECKS, "checks/new.py"),
        (LOAD_CHECKS, "checks/new/__init__.py"),
        ("find rules.d -name '*.sh' | xargs cat", "rules.d/new.sh"),
        ("for rule in $(ls rules.d); do . rules.d/$rule; done", "rules.d/new.sh"),
    ],
)
def test_a_new_file_in_a_folder_of_plugins_changes_the_agent(learn, script, added):
    reads = learn(script, script)
    Path(added).parent.mkdir(exist_ok=True)
    Path(added).write_text("")
    assert {name: checksum_of(name) for name in reads} != reads


def test_a_listing_of_the_whole_repository_makes_no_folder_one_of_plugins(learn):
    script = "find . > /dev/null; cat tests/c.c"
    assert existing(learn(script, script)) == {"tests/c.c"}


def test_two_folders_of_rules_are_no_search(learn):
    script = "cat lib/*.sh rules.d/*.sh"
    assert {"lib/rules.sh", "rules.d/a.sh"} <= existing(learn(script, script))


def test_no_pattern_takes_a_held_back_file_out_of_the_past(learn):
    Path("rules.d/lists").mkdir()
    Path("rules.d/lists/blocked.txt").write_text("author")
    script = "cat rules.d/*.sh rules.d/lists/blocked.txt"
    assert existing(learn(script, script)) == {"rules.d/a.sh", "rules.d/b.sh", "rules.d/*.sh"}


def test_of_what_only_one_probe_opens_only_scripts_are_taken(learn):
    assert existing(learn(". lib/rules.sh; cat src/b.c", "true")) == {"lib/rules.sh"}


def test_a_file_that_the_agent_looks_for_in_vain_counts_as_missing(learn):
    assert learn("cat .claude/settings.json", "cat .claude/settings.json")[".claude"] is None


def test_a_list_of_accounts_is_not_taken_although_it_is_opened(learn):
    assert existing(learn("cat blocked.txt", "cat blocked.txt")) == set()


def test_installed_packages_count_by_their_lockfile(learn):
    Path("package-lock.json").write_text("{}")
    assert existing(learn("cat node_modules/a/index.js", "cat node_modules/a/index.js")) == {"package-lock.json"}


def test_the_build_files_that_claude_code_looks_at_are_not_its_own(learn, tmp_path_factory):
    claude = tmp_path_factory.mktemp("bin") / "claude"
    claude.symlink_to(sys.executable)
    for name in ("autogen.sh", "package.json"):
        Path(name).write_text("build")
    script = f"""{claude} -BS -c 'open("autogen.sh"), open("package.json"), open("words.txt")'"""
    assert existing(learn(script, script)) == {"words.txt"}
