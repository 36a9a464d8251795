import pytest

from bot.errors import InputError
from bot.templating.sandbox import Sandbox, UserTemplate


def render(source, path="own.j2"):
    sandbox = Sandbox("prompt.md.j2", "comment.md.j2")
    sandbox.filters.update(dict.fromkeys(("code_block", "unbroken", "thousands", "display_name"), str))
    return sandbox.render(sandbox.add(UserTemplate(path, source)), {"agent": "a"})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{% if %}", "Expected an expression"),
        ("{{ nothing }}", "'nothing' is undefined"),
        ("{{ 1 / 0 }}", "division by zero"),
        ('{% extends "comment.md.j2" %}{% block foter %}{% endblock %}', "there is no block 'foter'"),
        ("{{ agent.__class__.__mro__ }}", "access to attribute '__class__'"),
        ("{% include 'other.j2' %}", "there is no template other.j2"),
    ],
)
def test_a_broken_template_names_its_line_and_the_cause(line, cause):
    with pytest.raises(InputError, match=rf"own\.j2:3: the template is broken: {cause}"):
        render(f"one\ntwo\n{line}\n")


def test_a_template_cannot_include_a_file_from_the_disk(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    with pytest.raises(InputError, match="there is no template"):
        render(f"{{% include '{tmp_path / 'private.txt'}' %}}")


def test_too_much_output_is_refused():
    with pytest.raises(InputError, match="it wrote over 4,000,000 characters"):
        render("{% for _ in range(41) %}{{ agent * 100000 }}{% endfor %}")


def test_a_template_may_have_the_name_of_a_built_in_one():
    assert render("mine", path="prompt.md.j2") == "mine"
