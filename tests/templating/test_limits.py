import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bot.errors import InputError
from bot.templating import limits
from bot.templating.sandbox import UserTemplate

EMPTY_LOOPS = "{% for a in range(60000) %}{% for b in range(60000) %}{% endfor %}{% endfor %}"


def render(source, variable_sets=({},), **options):
    return limits.render_user_template(UserTemplate("own.j2", source), variable_sets, **options)


@pytest.fixture
def one_second(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 1)


@pytest.mark.parametrize(
    "source",
    [EMPTY_LOOPS, "{{ ([[0]] * 1000000) | sum(start=[]) | length }}", "{{ 9 ** 99999999 > 0 }}"],
    ids=["empty loops", "a slow filter", "a huge power"],
)
def test_a_template_is_stopped_at_the_deadline(one_second, source):
    with pytest.raises(InputError, match=r"own\.j2: the template is broken: it ran for over 1 s"):
        render(source)


def test_the_deadline_holds_in_a_worker_thread(one_second):
    with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="it ran for over 1 s"):
        pool.submit(render, EMPTY_LOOPS).result()


def test_the_deadline_grows_with_the_number_of_renderings(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0)
    with pytest.raises(InputError, match="it ran for over 1 s"):
        render(EMPTY_LOOPS, [{}] * 200)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems may not enforce the memory limit")
@pytest.mark.parametrize(
    "line",
    [
        "{{ 'x' * 10**9 }}",
        "{{ 'x' | center(10**9) }}",
        "{% set s = 'x' * 10**8 %}{{ (s ~ s ~ s ~ s ~ s ~ s) | length }}",
    ],
)
def test_a_huge_string_is_refused_with_its_line(line):
    with pytest.raises(InputError, match=r"own\.j2:2: the template is broken: it needs too much memory"):
        render(f"one\n{line}")


def test_a_number_too_long_to_write_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"own\.j2:2: the template is broken"):
        render("one\n{{ 9 ** 99999 }}")


def test_one_child_renders_every_set_of_variables_in_order(monkeypatch):
    children = []
    run = subprocess.run

    def counting_run(command, **options):
        children.append(command)
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", counting_run)
    texts = render("変更\n{{ number }}", [{"number": number} for number in range(500)])
    assert texts == [f"変更\n{number}" for number in range(500)]
    assert len(children) == 1


def test_the_syntax_is_checked_when_there_is_nothing_to_render():
    with pytest.raises(InputError, match=r"own\.j2:1: the template is broken"):
        render("{% if %}", [])


def test_rendering_ends_at_the_first_text_that_is_small_enough():
    assert render("{{ text }}", [{"text": "long"}, {"text": "ok"}, {}], stop_at_bytes=2) == ["long", "ok"]


def test_half_a_surrogate_pair_is_replaced():
    assert render(r"{{ '\ud800' }}") == ["?"]


def test_a_bot_folder_in_the_working_directory_is_not_imported():
    Path("bot").mkdir()
    Path("bot/__init__.py").write_text("raise SystemExit(1)")
    assert render("fine") == ["fine"]
