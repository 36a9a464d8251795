import pytest

from bot.replay.own_labels import find_named_labels


@pytest.fixture
def named_in(tmp_path):
    def find(text):
        (tmp_path / "agent").write_text(text)
        return find_named_labels({"agent": tmp_path / "agent"})

    return find


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("gh pr edit 1 --add-label spam", "spam"),
        ('gh pr edit 1 --add-label="bug,needs tests"', "needs tests"),
        ('SIZE=XL\ngh pr edit 1 --add-label "size/${SIZE}"', "size/XL"),
        ('case "$RISK" in\n  none) ;;\n  low|high) ;;\nesac\nlabels=("risk:$RISK" "b")', "risk:high"),
        ('{"risk": {"type": "string", "enum": ["low", "high"]}}\n--add-label "risk:$RISK"', "risk:low"),
        ("env:\n  SPAM_LABEL: likely spam\n", "likely spam"),
        ("Choose a label:\n- **area: docs** for the manual", "area: docs"),
        ("Choose a label:\n- slop: for generated changes", "slop"),
        ("Add the label `needs-issue`.", "needs-issue"),
    ],
)
def test_a_named_label_is_found(named_in, text, label):
    assert label in named_in(text)


def test_prose_and_files_about_other_things_name_no_label(named_in):
    assert named_in("Pick a label for security fixes.") == named_in('echo "security"') == []
