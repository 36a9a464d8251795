import json
from datetime import UTC, date, datetime
from itertools import combinations
from pathlib import Path

import pytest
from support.browser import HOSTILE, assert_readable, browser
from support.builders import at, event, hold_out_newest, pull, write_answers
from support.history import benchmark
from support.labelled import fated_result, labelled_result

from bot.formats.options import SnapshotOptions
from bot.formats.proposals import Call, Proposal
from bot.formats.result import Facts
from bot.formats.truth import AutomaticClose
from bot.scoring.automation.acts import automated_acts
from bot.scoring.matching import score_units
from bot.storage.benchmark import write_benchmark
from bot.storage.config import parse_config
from bot.storage.kinds import Identity, identify
from bot.storage.results import write_result

SURE = (400, "close", "closed", "close", 0.91234)
SURE_BUT_WRONG = (2, None, "merged", "close", 0.91234)
UNSURE = (98, "merge", "merged", "close", 0.5)


@pytest.fixture
def readiness(cli):
    def run(result, *options, code=0):
        write_result(Path("result.json"), result)
        return cli("readiness", "result.json", *options, code=code)

    return run


def words(outcome):
    return " ".join(outcome.output.split())


def test_a_yes_leads_with_the_unrounded_threshold(readiness):
    text = words(readiness(fated_result(SURE, SURE_BUT_WRONG, UNSURE)))
    assert text.startswith("Yes: close can be automated at a confidence of 0.91234 or more.")
    assert "80.4% of PRs (402)" in text
    assert "merged (unresolved at first)" in text


def test_a_no_gives_the_closest_cut_with_its_bound_rounded_down(readiness):
    text = words(readiness(fated_result((20, "close", "closed", "close", None))))
    assert text.startswith("No: ")
    assert "20 right of 20 proves only 86%." in text  # The bound is 86.09%.
    assert "more PRs" in text
    assert "judged as it is" in text


def test_unreadable_confidences_are_counted_with_the_fix(readiness):
    result = fated_result(SURE, (7, None, "merged", "close", None))
    for answer in result.unresolved:
        answer.call = Call(has_unreadable_confidence=True)
    text = words(readiness(result))
    assert text.startswith("No: ")
    assert "could not be read in 7 answers of close" in text
    assert "0.95 for 95%" in text


def test_a_no_says_when_nothing_held_out_supports_the_threshold(readiness):
    text = words(readiness(hold_out_newest(fated_result(SURE, UNSURE), 98)))
    assert "There are too few held-out PRs." in text
    assert "no such answer on the held-out ones. About 28 such answers" in text


def test_prs_that_are_out_of_reach_are_not_asked_for(readiness):
    text = words(readiness(fated_result((22, "close", "closed", "close", None), (1, "merge", "merged", "close", None))))
    assert "--limit" not in text
    assert "lower --precision" in text


def test_a_limit_that_left_out_enough_prs_is_named(readiness):
    result = fated_result((20, "close", "closed", "close", None))
    result.options = SnapshotOptions(repos=["acme/widgets"], limit=20)
    for number, unit in enumerate(result.units, 1000):
        unit.work_unit_id = f"acme/widgets#{number}"
    assert "39 more PRs in the benchmark. To get them, widen --limit" in words(readiness(result))


def test_the_right_closes_are_broken_down_by_who_closed(cli):
    made = benchmark(
        pull(event("closed", 1), number=1),
        pull(event("closed", 1, actor="writer"), author="writer", number=2),
        pull(event("closed", 1, actor="writer"), author="writer", number=3),
        pull(event("closed", 20), number=4),
        keep_unresolved=True,
    )
    proposals = [Proposal(task.work_unit_id, "close") for task in made.snapshot.tasks]
    write_result(Path("result.json"), score_units(made.truth, proposals, "agent"))
    text = words(cli("readiness", "result.json"))
    assert "Of 4 right closes, maintainers made 1 and the PRs' own authors 2. The other 1 came" in text


def test_a_close_after_the_horizon_has_its_closer_too(cli):
    made = benchmark(
        pull(event("closed", 1), number=1),
        pull(event("closed", 20), number=2),
        pull(event("closed", 1), event("reopened", 20), event("closed", 21, "writer"), author="writer", number=3),
    )
    write_benchmark(Path("made"), made.snapshot, made.truth, {})
    cli("score", "made", write_answers(Path("answers.jsonl"), ["close"] * 3), "--out", "result.json")
    assert "maintainers made 2 and the PRs' own authors 1." in words(cli("readiness", "result.json"))


def test_only_ten_mistakes_are_listed(readiness):
    text = words(readiness(fated_result(UNSURE)))
    assert "wrong too often" in text
    assert text.count("acme/widgets#") == 10
    assert "88 more" in text


def test_unknown_fates_are_counted(readiness):
    assert "leaves out 3 PRs" in words(readiness(fated_result(SURE, (3, None, "unknown", "close", 0.95))))


def test_an_action_is_read_in_any_spelling(readiness):
    assert "never proposed request_changes" in words(readiness(fated_result(SURE), "--action", "Request-Changes"))


def test_a_precision_may_be_a_percentage(readiness):
    found = json.loads(readiness(fated_result(SURE), "--precision", "99.9%", "--format", "json").stdout)
    assert found["goal"] == 0.999
    assert found["threshold"] is None


@pytest.mark.parametrize("value", ["95", "1", "100%", "0", "nan", "snan", "inf", "high", ""])
def test_a_bad_precision_is_refused(readiness, value):
    assert "0.95 or 95%" in words(readiness(fated_result(SURE), "--precision", value, code=2))


@pytest.mark.parametrize("value", ["abstain", "shut"])
def test_a_bad_action_is_refused(readiness, value):
    assert "is not an action" in words(readiness(fated_result(SURE), "--action", value, code=2))


@pytest.mark.parametrize("format_", ["text", "json", "html"])
def test_a_known_leak_is_named(readiness, format_):
    result = fated_result(SURE)
    result.options = SnapshotOptions(repos=["acme/widgets"], todays_bodies=True)
    assert "known leak" in words(readiness(result, "--format", format_))


@pytest.mark.parametrize("format_", ["json", "html"])
def test_its_output_is_known_as_a_report(readiness, format_):
    output = readiness(fated_result(SURE), "--format", format_).stdout_bytes
    assert identify(output) == Identity("report", is_output=True)


def printed_table(outcome):
    return parse_config(outcome.stdout[outcome.stdout.index("\n[automate]\n") :]).automate


@pytest.mark.parametrize("confidence", [0.9, 2 / 3, 0.1 + 0.2, 1e-07, 1.0, None])
def test_the_printed_table_takes_exactly_the_proven_closes(readiness, confidence):
    just_below = [(98, "merge", "merged", "close", confidence * (1 - 1e-12))] if confidence else []
    result = fated_result((400, "close", "closed", "close", confidence), *just_below)
    today = datetime.now(UTC).date()
    table = printed_table(readiness(result, "--precision", "97.5%"))
    assert [unit for unit in result.units if automated_acts(unit, table).closes] == result.units[:400]
    assert (table.close.precision, table.labels) == (0.975, None)
    assert table.close_since >= today


def test_the_printed_table_holds_exactly_the_proven_labels(readiness):
    names = ['say "hi"', "back\\slash", "a\nb\x1b\x7f", "##[error]", "👩\u200d💻 dev", "\u202eup", "long " * 9 + "name"]
    outcome = readiness(labelled_result([(names, [*names, "wrong"])] * 120), "--action", "Labels")
    assert sorted(printed_table(outcome).labels.only) == sorted(names)
    assert not any(harmful in outcome.stdout for harmful in ("##[", "\x1b", "\u202e"))


LABELS_SINCE_2020 = '[automate]\nlabels = { only = ["a"], precision = 0.9 }\nsince = 2020-01-02'


def test_the_printed_table_keeps_the_day_on_which_an_act_began(readiness):
    Path("paretobot.toml").write_text("[automate]\nclose = { precision = 0.9 }\nsince = 2025-01-02")
    result = fated_result(SURE)
    for unit in result.units:
        unit.facts = Facts(date(2024, 1, 1), False, [])
    assert printed_table(readiness(result)).close_since == date(2025, 1, 2)


def test_a_yes_for_closes_prints_the_automated_labels_too(readiness):
    Path("paretobot.toml").write_text(LABELS_SINCE_2020)
    table = printed_table(readiness(fated_result(SURE)))
    assert (table.labels.only, table.labels.precision, table.labels_since) == (["a"], 0.9, date(2020, 1, 2))


def test_a_yes_for_labels_prints_the_automated_closes_too(readiness):
    Path("paretobot.toml").write_text("[automate]\nclose = { confidence = 0.8, precision = 0.9, since = 2020-01-02 }")
    table = printed_table(readiness(labelled_result([(["docs"], ["docs"])] * 80), "--action", "labels"))
    assert (table.close.confidence, table.close_since) == (0.8, date(2020, 1, 2))
    assert table.labels_since > table.close_since


def test_a_yes_for_closes_survives_being_followed_where_labels_have_long_been_automated(readiness):
    Path("paretobot.toml").write_text(LABELS_SINCE_2020)
    result = fated_result(SURE)
    for unit in result.units:
        unit.facts = Facts(date(2024, 1, 1), False, [])
    first = readiness(result).stdout
    Path("paretobot.toml").write_text(first[first.index("\n[automate]\n") :])
    assert readiness(result).stdout == first


def with_held_out(action, visible, right, wrong):
    """All visible answers are right. `right` and `wrong` count the held-out ones."""
    if action == "labels":
        result = labelled_result([(["docs"], ["docs"])] * (visible + right) + [([], ["docs"])] * wrong)
    else:
        cells = (visible + right, "close", "closed", "close", None), (wrong, "merge", "merged", "close", None)
        result = fated_result(*cells)
    return hold_out_newest(result, right + wrong)


@pytest.mark.parametrize("action", ["close", "labels"])
@pytest.mark.parametrize(("counts", "enough"), [((60, 24, 1), 39), ((46, 8, 0), 14)])
def test_too_few_held_out_prs_are_named_with_how_many_would_do(readiness, action, counts, enough):
    text = words(readiness(with_held_out(action, *counts), "--action", action, "--precision", "0.9"))
    assert "too few held-out PRs" in text
    assert f"about {enough} " in text.lower()
    assert "bear it out" not in text


@pytest.mark.parametrize("action", ["close", "labels"])
@pytest.mark.parametrize("counts", [(10, 8, 2), (90, 8, 1)])
def test_a_no_that_more_prs_would_not_cure_does_not_ask_for_them(readiness, action, counts):
    text = words(readiness(with_held_out(action, *counts), "--action", action, "--precision", "0.9"))
    assert "too few" not in text
    assert text.count("Improve the agent") == 1


def test_a_close_that_is_wrong_because_it_was_undone_says_so(readiness):
    result = fated_result(SURE)
    result.units[0].evidence.automatic_close = AutomaticClose(at(1), undone=True)
    assert "a bot closed it, and a person undid that; now closed" in words(readiness(result))


@pytest.mark.parametrize("format_", ["text", "json", "html"])
def test_every_format_has_each_label_and_the_table(readiness, format_):
    result = labelled_result([(["docs"], ["docs"])] * 80 + [(["<i>rare"], ["<i>rare"])] * 9)
    text = words(readiness(result, "--action", "labels", "--format", format_))
    assert "labels = { only = [" in text
    assert ("&lt;i&gt;rare" if format_ == "html" else "<i>rare") in text
    assert ('"moreNeeded": 50' if format_ == "json" else "needs about 50 more PRs") in text


@pytest.mark.parametrize("action", ["close", "labels"])
def test_a_no_prints_no_table(readiness, action):
    assert "[automate]" not in readiness(fated_result(UNSURE), "--action", action).stdout


def test_nothing_merges_unattended(readiness):
    text = words(readiness(fated_result((100, "merge", "merged", "merge", None)), "--action", "merge"))
    assert text.startswith("Yes: ")
    assert "Nothing merges unattended" in text
    assert "automate" not in text


def test_a_long_confidence_is_shortened_upwards(readiness):
    assert "confidence of about 0.334 or more" in words(
        readiness(fated_result((99, "close", "closed", "close", 1 / 3)))
    )


@pytest.mark.parametrize("format_", ["text", "html"])
def test_it_names_its_benchmark_and_dates(readiness, format_):
    result = fated_result(SURE)
    for day, unit in enumerate(result.units):
        unit.facts = Facts(at(day).date(), False, [])
    text = words(readiness(result, "--format", format_))
    assert "Benchmark abababababab has 400 PRs of acme/widgets, from 2025-03-01 to 2026-04-04." in text


@pytest.mark.parametrize("config", ["", 'agents = ["github-actions[bot]"]'])
@pytest.mark.parametrize("reopened", [0, 4])
def test_a_deployed_agent_does_not_grade_itself(cli, config, reopened):
    """A bot closes 69 newcomers' PRs. People would have merged 24, but rescue few of them or none."""
    closed = event("closed", 0, "github-actions[bot]", minutes=5)
    rescue = [event("reopened", 1), event("merged", 2)]
    fates = [[closed, *rescue]] * reopened + [[closed]] * (69 - reopened) + [[event("closed", 1)]]
    made = benchmark(
        *(pull(*events, number=number, author=f"newcomer{number}") for number, events in enumerate(fates, 1)),
        config=config,
    )
    write_benchmark(Path("made"), made.snapshot, made.truth, {})
    cli("score", "made", write_answers(Path("answers.jsonl"), ["close"] * 70), "--out", "result.json")
    text = words(cli("readiness", "result.json", "--precision", "0.9"))
    assert text.startswith("No: the precision of close cannot be measured")
    assert "right of" not in text
    assert "!endsWith(github.event.number, '0')" in text


def overlap(one, other):
    sides = [("x", "width"), ("y", "height")]
    return all(one[at] < other[at] + other[size] and other[at] < one[at] + one[size] for at, size in sides)


@pytest.mark.slow
def test_the_page_is_legible_on_a_phone_and_shows_users_text_as_text(readiness):
    result = fated_result(SURE, SURE_BUT_WRONG, UNSURE)
    result.report.subject_id = result.unresolved[0].title = result.unresolved[0].reason = HOSTILE
    with browser(readiness(result, "--format", "html").stdout) as page:
        page.set_viewport_size({"width": 390, "height": 800})
        labels = page.locator(".plot span, .plot .x-title").all()
        sizes = [label.evaluate("label => parseFloat(getComputedStyle(label).fontSize)") for label in labels]
        boxes = [label.bounding_box() for label in labels]
        assert min(sizes) >= 12
        assert not any(overlap(one, other) for one, other in combinations(boxes, 2))
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator(".area .ring").count() == 1
        assert HOSTILE in page.locator(".mistakes").inner_text()


@pytest.mark.slow
def test_the_labels_page_needs_no_sideways_scrolling_on_a_narrow_phone(readiness):
    names = ["bug", "Needs a conceptual review by a maintainer"]
    page_of_labels = readiness(labelled_result([(names, names)] * 120), "--action", "labels", "--format", "html")
    with browser(page_of_labels.stdout) as page:
        assert_readable(page, widths=(320, 1280))
