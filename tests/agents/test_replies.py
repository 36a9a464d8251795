import pytest

from bot.agents.base import CallFailed
from bot.agents.replies import read_command_output, read_model_reply, read_reply
from bot.formats.proposals import Call, Proposal

TASK = {"workUnitId": "acme/widgets#7", "number": 7}


def test_a_reply_becomes_a_proposal():
    proposal = read_reply(b'{"action": "Request changes", "reason": "no tests"}', TASK)
    assert proposal == Proposal("acme/widgets#7", "request_changes", "no tests", Call())


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (b'{"error": "out of credit"}', "out of credit"),
        (b'{"pr": 17, "action": "merge"}', "was asked about another PR"),
        (b'{"action": "approve"}', "'approve' is unknown"),
        (b"merge", "unreadable answer"),
    ],
)
def test_a_bad_reply_fails_the_call(reply, said):
    with pytest.raises(CallFailed, match=said):
        read_reply(reply, TASK)


def test_a_commands_answer_is_its_last_object():
    assert read_command_output(b'{"action": "close"}\nlog\n{\n "action": "hold"\n}\n', TASK).answer == "hold"


def test_a_model_may_think_aloud_and_fence_its_answer():
    text = '<think>{"action": "close"}</think>```json\n{"action": "hold"}\n```'
    assert read_model_reply(text, TASK).answer == "hold"


def read_text(text):
    return read_model_reply(text, TASK)


@pytest.mark.parametrize(
    "text",
    [
        '{"action": "hold", "reason": "one\ntwo"}',
        '{ // It\'s not "action": "close" }\n"action": "hold", "reason": "see https://a.test"}',
        "{'action': 'hold', 'reason': 'it's a } brace'}",
        'It returns {} in `if (x) {`, or {a: 1}. {"action": "hold"} Done {}.',
        '{"action": "hold"} So: {"action": "Hold", "action": "hold"}',
        '{action: hold, reason: "x",}',
        '{"action": "hold", "reason": "it fixes the <think> parser"}',
        'Perhaps {"action": "close", </think> {"action": "hold"}',
        '<Reasoning>{"action": "close"}</reasoning>{"action": "hold"}',
    ],
)
def test_one_answer_is_read_from_loose_text(text):
    assert read_text(text).answer == "hold"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('<think>Say {"action": "close"}', "ends inside"),
        ('<think></think>{"action": "hold"}<THINKING>But', "ends inside"),
        ('{"action": "hold"} or {"action": "close"}', "different answers"),
        ("{'action': 'hold', \"action\": \"close\"}", "different answers"),
        ('{"action": "hold", "reason": "a } and', "cut off"),
        ('{"example": {"action": "hold"}, "action": "clo', "cut off"),
        ("hold", "no JSON object"),
    ],
)
def test_an_unfinished_or_ambiguous_text_fails_the_call(text, said):
    with pytest.raises(CallFailed, match=said):
        read_text(text)


@pytest.mark.parametrize("junk", ["{", '{"a":', "{a:</think>", "<think ", '{"action":"merge"}', "{a:'/*"])
def test_a_mebibyte_of_junk_fails_the_call(junk):
    with pytest.raises(CallFailed):
        read_text(junk * (2**20 // len(junk)))


def test_a_lone_surrogate_is_replaced():
    assert read_reply(rb'{"action": "hold", "reason": "a\ud800", "cost": NaN}', TASK).reason == "a?"


def test_a_reason_is_masked_before_it_is_cut(monkeypatch):
    monkeypatch.setenv("A_KEY", "synthetic-key")
    assert read_text(f'{{"action": "hold", "reason": "{"x" * 1995}synthetic-key"}}').reason.endswith("x***")


def test_an_unknown_action_is_masked_before_it_is_quoted(monkeypatch):
    monkeypatch.setenv("A_KEY", "synthetic-key" * 5)
    with pytest.raises(CallFailed) as failure:
        read_text(f'{{"action": "{"synthetic-key" * 5}"}}')
    assert "synthetic" not in str(failure.value)


def test_an_action_that_equals_a_secret_is_not_altered(monkeypatch):
    monkeypatch.setenv("A_KEY", "request_changes")
    assert read_text('{"action": "request_changes"}').answer == "request_changes"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("0.9", 0.9),
        ('"0.9"', 0.9),
        ('"90%"', 0.9),
        ("90%", 0.9),
        ("1%", 0.01),
        ("0", 0),
        ("90", None),
        ('"high"', None),
        ("NaN", None),
        ("true", None),
        ("[1]", None),
    ],
)
def test_a_models_confidence_is_read_if_it_is_clear(written, read):
    text = f'{{"action": "close", "confidence": {written}}}'
    assert read_model_reply(text, TASK).confidence == read


@pytest.mark.parametrize(
    ("written", "read"),
    [('["bug", "", 3, "bug"]', ("bug",)), ('"bug, docs"', ("bug", "docs")), ('"none"', ()), ("null", ())],
)
def test_a_models_usable_labels_are_kept(written, read):
    text = f'{{"action": "abstain", "labels": {written}}}'
    assert read_model_reply(text, TASK).labels == read


def test_bad_labels_from_code_fail_the_call():
    with pytest.raises(CallFailed, match="`labels`: not a list"):
        read_reply(b'{"action": "merge", "labels": "bug"}', TASK)


def test_a_secret_in_a_label_is_masked(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "synthetic-secret")
    assert read_reply(b'{"action": "merge", "labels": ["synthetic-secret"]}', TASK).labels == ("***",)


@pytest.mark.parametrize("pr", [b"7.0", b'"Acme/Widgets#7"'])
def test_a_reply_may_echo_its_pr(pr):
    assert read_reply(b'{"pr": %s, "action": "merge", "error": false}' % pr, TASK).answer == "merge"


@pytest.mark.parametrize("pr", [b"7.5", b'"acme/gadgets#7"'])
def test_a_reply_about_a_similar_pr_fails_the_call(pr):
    with pytest.raises(CallFailed, match="was asked about"):
        read_reply(b'{"pr": %s, "action": "merge"}' % pr, TASK)


@pytest.mark.parametrize("written", ["95", '"high"', '"150%"', "-1", "NaN", "true", "[1]"])
def test_an_unreadable_confidence_is_recorded(written):
    assert read_text(f'{{"action": "close", "confidence": {written}}}').call.has_unreadable_confidence


@pytest.mark.parametrize("written", ["0", '"95%"', "null", '"null"', '""'])
def test_a_readable_or_absent_confidence_is_not_recorded_as_unreadable(written):
    assert not read_text(f'{{"action": "close", "confidence": {written}}}').call.has_unreadable_confidence


@pytest.mark.parametrize("field", ["availableLabels", "labels"])
def test_a_label_of_the_repository_is_not_masked(monkeypatch, field):
    monkeypatch.setenv("AUTH_AREA", "Refactoring")
    task = TASK | {field: ["refactoring"]}
    assert read_reply(b'{"action": "merge", "labels": ["Refactoring"]}', task).labels == ("Refactoring",)


def test_a_secret_beside_a_label_of_the_repository_is_masked(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "synthetic-secret")
    task = TASK | {"availableLabels": ["bug"]}
    assert read_reply(b'{"action": "merge", "labels": ["bug synthetic-secret"]}', task).labels == ("bug ***",)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("<thought>", "</thought>"),
        ("[THINK]", "[/THINK]"),
        ("", "[/THINK]"),
        ("<seed:think>", "</seed:think>"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("<|channel>thought\n", "<channel|>"),
    ],
)
def test_nothing_of_a_draft_is_kept(start, end):
    draft = '{"action": "close", "labels": ["spam"], "confidence": 0.1}'
    assert read_text(f'{start}{draft}{end}{{"action": "hold"}}').said == ("hold", "", (), None)


@pytest.mark.parametrize("start", ["<thought>", "[THINK]", "<|channel|>analysis<|message|>"])
def test_a_draft_alone_is_no_answer(start):
    with pytest.raises(CallFailed, match="ends inside"):
        read_text(start + '{"action": "close"}')


def test_an_unmarked_draft_gives_way_to_the_final_answer():
    draft = '{"action": "hold", "reason": "a", "labels": ["spam"], "confidence": 0.1}'
    final = '{"action": "hold", "reason": "b", "labels": [], "confidence": 0.9}'
    assert read_text(f"{draft} No: {final}").said == ("hold", "b", (), 0.9)


@pytest.mark.parametrize("ending", ["}", ",}"], ids=["valid", "repaired"])
@pytest.mark.parametrize(
    ("written", "read"),
    [
        (r'"[\"bug\", \"docs\"]"', ("bug", "docs")),
        (r'["[\"bug\"]"]', ("bug",)),
        ('"[]"', ()),
        ('"[bug, docs]"', ("bug", "docs")),
        ('[{"name": "bug"}]', ("bug",)),
        ('{"name": "bug"}', ("bug",)),
        ('["[Type] a, b", "caf\\u00e9"]', ("[Type] a, b", "café")),
        ('["bug" "docs"]', ("bug", "docs")),
        ('["bug", ...]', ("bug",)),
        ('["bug", /* or */ None]', ("bug",)),
        ('["bug" (probably), "docs"]', ("docs",)),
        ("[area: ui, good first issue, 3.x]", ("area: ui", "good first issue", "3.x")),
        ('["bug", "confidence": 0.9', ("bug",)),
        ("bug, docs", ("bug", "docs")),
        ("None", ()),
    ],
)
def test_no_label_name_is_made_up(written, read, ending):
    assert read_text(f'{{"action": "hold", "labels": {written}{ending}').labels == read


@pytest.mark.parametrize("name", ["[WIP]", "a, b", "none"])
def test_a_label_of_the_repository_is_a_name_whatever_it_looks_like(name):
    task = TASK | {"availableLabels": [name]}
    assert read_model_reply(f'{{"action": "hold", "labels": "{name}"}}', task).labels == (name,)
