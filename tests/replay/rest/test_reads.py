from base64 import b64decode

import pytest
from support.builders import at
from support.rest import REPO, get, send

from bot.replay.messages import Refusal, Unserved


def numbers(items):
    return [item["number"] for item in items]


@pytest.mark.parametrize("prefix", ["/repos/ACME/Widgets", "/repositories/1"])
def test_the_repository_has_several_names(session, prefix):
    assert get(session, f"{prefix}/pulls/3") == get(session, f"{REPO}/pulls/3")


@pytest.mark.parametrize("path", ["/repos/acme/widgets2/pulls/3", "/repositories/12", "/orgs/other", f"{REPO}/hooks"])
def test_another_repository_or_an_unknown_route_is_unserved(session, path):
    with pytest.raises(Unserved, match=f"GET {path}"):
        get(session, path)


def test_a_pr_is_as_it_stood_with_its_dates_moved_forward(session, commits):
    pull = get(session, f"{REPO}/pulls/3")
    assert (pull["title"], pull["body"], pull["state"], pull["merged"]) == ("Title", "Fixes #2", "open", False)
    assert (pull["head"]["sha"], pull["head"]["label"]) == (commits[2], "author:fix")
    assert pull["created_at"] == f"{at(995):%Y-%m-%dT%H:%M:%SZ}"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("issues", [3, 2]),
        ("issues?state=all&direction=asc", [1, 2, 3]),
        ("issues?labels=BUG", [3]),
        ("issues?labels=bug,docs", []),
        ("issues?creator=reporter", [2]),
        ("issues?assignee=none", [2]),
        ("issues?assignee=*", [3]),
        (f"issues?state=all&since={at(993):%Y-%m-%dT%H:%M:%SZ}", [3, 2]),
        ("pulls?state=closed", [1]),
        ("pulls?state=all&sort=updated", [1, 3]),
        ("pulls?head=author:fix", [3]),
        ("pulls?head=acme:fix", []),
        ("pulls?base=other", []),
    ],
)
def test_a_list_is_filtered_and_ordered(session, query, expected):
    assert numbers(get(session, f"{REPO}/{query}")) == expected


def test_a_search_counts_what_its_page_leaves_out(session):
    found = get(session, "/search/issues?q=repo:acme/widgets+is:pr&sort=created&order=asc&per_page=1")
    assert (found["total_count"], numbers(found["items"])) == (2, [1])


def test_a_search_puts_its_items_where_octokit_looks_for_them(session):
    assert list(get(session, "/search/issues?q=is:pr"))[:3] == ["total_count", "incomplete_results", "items"]


def test_a_page_links_to_its_neighbours_with_the_same_filters(session):
    reply = send(session, "GET", f"{REPO}/issues?state=all&per_page=1&page=2")
    url = f"https://api.github.com{REPO}/issues?state=all&per_page=1&page="
    pages = {"prev": 1, "next": 3, "last": 3, "first": 1}
    assert set(reply.headers["Link"].split(", ")) == {f'<{url}{page}>; rel="{rel}"' for rel, page in pages.items()}


def test_a_single_page_has_no_links(session):
    assert "Link" not in send(session, "GET", f"{REPO}/issues").headers


def test_a_date_in_a_request_moves_back(session):
    comments = get(session, f"{REPO}/issues/3/comments?since={at(997):%Y-%m-%dT%H:%M:%SZ}")
    assert [(one["body"], one["user"]["login"]) for one in comments] == [("Me too", "ghost")]


@pytest.mark.parametrize("query", ["since=yesterday", "since=0001-01-01", "state=gone"])
def test_a_bad_parameter_is_refused_by_name(session, query):
    with pytest.raises(Refusal, match=query.partition("=")[0]):
        get(session, f"{REPO}/issues?{query}")


def test_a_changed_file_has_its_hunks_and_its_blob(session, commits):
    [file] = get(session, f"{REPO}/pulls/3/files")
    assert file["patch"] == "@@ -1 +1 @@\n-one\n+two"
    assert b64decode(get(session, f"{REPO}/git/blobs/{file['sha']}")["content"]) == b"two\n"


@pytest.mark.parametrize(("form", "start"), [("v3.diff", b"diff --git a/src/a.py"), ("patch", b"From ")])
def test_a_pr_is_served_as_text(session, form, start):
    text = send(session, "GET", f"{REPO}/pulls/3", accept=f"application/vnd.github.{form}").body
    assert text.startswith(start)
    assert b"-one\n+two\n" in text


def test_raw_contents_follow_the_ref(session, commits):
    url, raw = f"{REPO}/contents/src%2Fa.py", "application/vnd.github.raw+json"
    assert [send(session, "GET", url + ref, accept=raw).body for ref in ("", f"?ref={commits[2]}")] == [
        b"one\n",
        b"two\n",
    ]


def test_a_folders_tree_is_found_by_its_sha(session):
    _, folder = get(session, f"{REPO}/git/trees/main")["tree"]
    assert [entry["path"] for entry in get(session, folder["url"])["tree"]] == ["a.py"]


def test_a_comparison_counts_both_ways(session, commits):
    ahead, behind = (get(session, f"{REPO}/compare/{one}") for one in (f"main...{commits[2]}", f"main...{commits[0]}"))
    assert (ahead["status"], ahead["ahead_by"], [file["changes"] for file in ahead["files"]]) == ("ahead", 1, [2])
    assert (behind["status"], behind["behind_by"], behind["files"]) == ("behind", 1, [])


def test_an_issues_timeline_shows_the_pr_that_refers_to_it(session):
    [entry] = get(session, f"{REPO}/issues/2/timeline")
    assert (entry["event"], entry["source"]["issue"]["number"]) == ("cross-referenced", 3)


def test_a_merged_pr_has_both_of_githubs_events(session):
    assert [one["event"] for one in get(session, f"{REPO}/issues/1/events")] == ["merged", "closed"]


@pytest.mark.parametrize(("login", "permission"), [("KEEPER", "admin"), ("author", "read"), ("newcomer", "read")])
def test_a_permission_comes_from_earlier_events(session, login, permission):
    assert get(session, f"{REPO}/collaborators/{login}/permission")["permission"] == permission


def test_an_authors_age_is_that_at_the_instant(session):
    assert get(session, "/users/author")["created_at"] == f"{at(960):%Y-%m-%dT%H:%M:%SZ}"


def test_without_code_files_lack_their_patch_and_the_trace_says_so(new_session):
    session = new_session(with_code=False)
    assert "patch" not in get(session, f"{REPO}/pulls/3/files")[0]
    assert "a changed file without its patch" in session.trace.stand_ins


@pytest.mark.parametrize("media_type", ["application/vnd.github.v3.raw", "application/vnd.github.raw+json"])
def test_a_reply_names_the_media_type_that_was_asked_for(session, media_type):
    reply = send(session, "GET", f"{REPO}/contents/README.md", accept=media_type)
    assert reply.headers["Content-Type"] == f"{media_type}; charset=utf-8"


def test_the_text_media_type_adds_a_body_text(session):
    assert b'"body_text":"Fixes #2"' in send(session, "GET", f"{REPO}/pulls", accept="application/vnd.github.text").body


def test_languages_are_those_of_the_base(session):
    assert get(session, f"{REPO}/languages") == {"Python": len("one\n")}


def test_contributors_are_those_with_an_earlier_merge(session):
    assert [(one["login"], one["contributions"]) for one in get(session, f"{REPO}/contributors")] == [("veteran", 1)]


@pytest.mark.parametrize("path", ["tags", "releases", "milestones"])
def test_a_list_that_the_history_lacks_is_empty_and_named(session, path):
    assert get(session, f"{REPO}/{path}") == []
    assert session.trace.stand_ins == ["no tags, releases or milestones"]


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("is:pr is:merged author:author", 16),
        ("is:pr is:merged author:veteran", 17),
        ("is:pr is:unmerged is:closed author:author -user:author", 4),
        ("is:pr is:merged author:author repo:acme/widgets", 0),
        ("is:pr is:merged author:author org:acme", 0),
        ("is:pr is:open author:author", 1),
        ("is:pr author:nobody created:>2000-01-01", 0),
        ("is:pr is:merged", 1),
    ],
)
def test_an_author_has_an_ordinary_record_in_other_repositories(session, query, count):
    assert get(session, f"/search/issues?q={query}")["total_count"] == count
