import pytest

from bot.render.shared.text import pull_name, pull_url


@pytest.mark.parametrize("server", ["https://git.example", "https://git.example/"])
def test_a_link_is_the_same_with_or_without_a_slash_after_the_server(server):
    assert pull_url(server, "acme/widgets#12") == "https://git.example/acme/widgets/pull/12"


@pytest.mark.parametrize("server", ["", "git.example", "javascript:alert(1)//"])
def test_a_server_that_is_no_web_address_gives_no_link(server):
    assert pull_url(server, "acme/widgets#12") == ""


def test_a_pr_is_named_by_its_number_alone_unless_its_repository_is_wanted():
    assert pull_name("acme/widgets#12", with_repo=False) == "#12"
    assert pull_name("acme/widgets#12", with_repo=True) == "acme/widgets#12"


def test_an_id_of_another_form_is_shown_whole():
    assert pull_name("ticket-12", with_repo=False) == "ticket-12"
