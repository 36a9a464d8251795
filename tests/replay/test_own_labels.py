import pytest

from bot.replay.own_labels import find_named_labels


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("gh pr edit 1 --add-label spam", "spam"),
        ('gh pr edit 1 --add-label="bug,needs tests"', "needs tests"),
        ('SIZE=XL\ngh pr edit 1 --add-label "size/${SIZE}"', "size/XL"),
        ("env:\n  SPAM_LABEL: likely spam\n", "likely spam"),
        ("Choose a label:\n- **area: docs** for the manual", "area: docs"),
        ("Choose a label:\n- slop: for generated changes", "slop"),
        ("Add the label `needs-issue`.", "needs-issue"),
    ],
)
def test_a_named_label_is_found(text, label):
    assert label in find_named_labels([text.encode()])


def test_prose_and_files_about_other_things_name_no_label():
    assert find_named_labels([b"Pick a label for security fixes.", b'echo "security"']) == []
