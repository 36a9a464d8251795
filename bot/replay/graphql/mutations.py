"""The writes. Each method takes the fields of its input, and looks up every id before it changes anything."""

from collections.abc import Iterable, Sequence
from typing import Final, TypeVar

from bot.history.timeline import Kind, Label
from bot.replay.facts import requested_reviewers
from bot.replay.graphql.accounts import User, actor
from bot.replay.graphql.comments import IssueComment, PullRequestReview, PullRequestReviewComment, label_fields
from bot.replay.graphql.items import Issue, Item, PullRequest, item_view
from bot.replay.graphql.query import find_node
from bot.replay.graphql.views import Fields, View
from bot.replay.messages import Refusal
from bot.replay.session import AGENT

ViewT = TypeVar("ViewT", bound=View)

# The names under which the payloads hold the item that was changed.
_ITEM_NAMES: Final = ("pullRequest", "issue", "labelable", "assignable", "subject", "lockedRecord", "unlockedRecord")


class Mutation(View):
    def _node(self, id: str, kind: type[ViewT]) -> ViewT:
        node = find_node(self.session, id)
        if not isinstance(node, kind):
            raise Refusal(404, f"Could not resolve to a node of the right type with the global id of '{id}'.")
        return node

    def _number(self, id: str, kind: type[Item] = Item) -> int:
        return self._node(id, kind).item.number

    def _logins(self, ids: Iterable[str]) -> list[str]:
        return [self._node(id, User).account for id in ids]

    def _label_names(self, ids: Iterable[str]) -> list[str]:
        labels = [find_node(self.session, id) for id in ids]
        names = [label["name"] for label in labels if isinstance(label, dict)]
        if len(names) < len(labels):
            raise Refusal(404, "Could not resolve each id to a Label.")
        return names

    def _labels_on(self, number: int) -> list[str]:
        return [label.name for label in self.session.labels_on(self.session.item(number))]

    def _assignees(self, number: int) -> list[str]:
        return [user.account for user in item_view(self.session, number).assignees()]

    def _payload(self, number: int, **fields: object) -> Fields:
        item = item_view(self.session, number)
        return {**dict.fromkeys(_ITEM_NAMES, item), "actor": actor(self.session, AGENT), **fields}

    def _add_events(self, number: int, kind: Kind, logins: Iterable[str | None]) -> Fields:
        for login in logins:
            self.session.add_event(number, kind, login)
        return self._payload(number)

    def _set_labels(self, number: int, names: Iterable[str]) -> Fields:
        self.session.set_labels(number, names)
        return self._payload(number)

    def _set_assignees(self, number: int, logins: Sequence[str]) -> Fields:
        before = self._assignees(number)
        self._add_events(number, "unassigned", [login for login in before if login not in logins])
        return self._add_events(number, "assigned", [login for login in logins if login not in before])

    def _update(
        self,
        number: int,
        title: str | None = None,
        body: str | None = None,
        state: str | None = None,
        label_ids: Sequence[str] | None = None,
        assignee_ids: Sequence[str] | None = None,
    ) -> Fields:
        labels, logins = self._label_names(label_ids or ()), self._logins(assignee_ids or ())
        if state:
            self.session.set_open(number, is_open=state == "OPEN")
        self.session.edit(number, title=title, body=body)
        if label_ids is not None:
            self._set_labels(number, labels)
        if assignee_ids is not None:
            self._set_assignees(number, logins)
        return self._payload(number)

    def update_issue(
        self,
        id: str,
        title: str | None = None,
        body: str | None = None,
        state: str | None = None,
        label_ids: Sequence[str] | None = None,
        assignee_ids: Sequence[str] | None = None,
    ) -> Fields:
        return self._update(self._number(id), title, body, state, label_ids, assignee_ids)

    def update_pull_request(
        self,
        pull_request_id: str,
        title: str | None = None,
        body: str | None = None,
        state: str | None = None,
        label_ids: Sequence[str] | None = None,
        assignee_ids: Sequence[str] | None = None,
        base_ref_name: str = "",
    ) -> Fields:
        pull = self._node(pull_request_id, PullRequest).item
        if base_ref_name not in ("", pull.base_branch):
            self.session.note_write(pull.number, f"changed the base to {base_ref_name}")
        return self._update(pull.number, title, body, state, label_ids, assignee_ids)

    def close_pull_request(self, pull_request_id: str) -> Fields:
        return self._update(self._number(pull_request_id, PullRequest), state="CLOSED")

    def reopen_pull_request(self, pull_request_id: str) -> Fields:
        return self._update(self._number(pull_request_id, PullRequest), state="OPEN")

    def create_issue(
        self,
        repository_id: str,
        title: str,
        body: str = "",
        label_ids: Sequence[str] = (),
        assignee_ids: Sequence[str] = (),
    ) -> Fields:
        labels, logins = self._label_names(label_ids), self._logins(assignee_ids)
        number = self.session.open_issue(title, body)
        self._set_labels(number, labels)
        return self._set_assignees(number, logins)

    def close_issue(self, issue_id: str, state_reason: str = "", duplicate_issue_id: str = "") -> Fields:
        return self._update(self._number(issue_id, Issue), state="CLOSED")

    def reopen_issue(self, issue_id: str) -> Fields:
        return self._update(self._number(issue_id, Issue), state="OPEN")

    def add_labels_to_labelable(self, labelable_id: str, label_ids: Sequence[str] = ()) -> Fields:
        number = self._number(labelable_id)
        return self._set_labels(number, [*self._labels_on(number), *self._label_names(label_ids)])

    def remove_labels_from_labelable(self, labelable_id: str, label_ids: Sequence[str] = ()) -> Fields:
        number, removed = self._number(labelable_id), self._label_names(label_ids)
        return self._set_labels(number, [name for name in self._labels_on(number) if name not in removed])

    def clear_labels_from_labelable(self, labelable_id: str) -> Fields:
        return self._set_labels(self._number(labelable_id), [])

    def create_label(self, repository_id: str, name: str, color: str, description: str = "") -> Fields:
        if self.session.label(name):
            raise Refusal(422, "Name has already been taken")
        return {"label": label_fields(self.session, self.session.create_label(Label(name, color, description)))}

    def add_comment(self, subject_id: str, body: str) -> Fields:
        number = self._number(subject_id)
        key = self.session.add_comment(number, body)
        item, comment = self.session.comment(key)
        edge = {"node": IssueComment(self.session, item, key, comment)}
        return self._payload(number, commentEdge=edge, timelineEdge=edge)

    def update_issue_comment(self, id: str, body: str) -> Fields:
        self.session.edit_comment(self._node(id, IssueComment).key, body)
        return {"issueComment": find_node(self.session, id)}

    def delete_issue_comment(self, id: str) -> Fields:
        self.session.delete_comment(self._node(id, IssueComment).key)
        return {}

    def minimize_comment(self, subject_id: str, classifier: str) -> Fields:
        self.session.note_write(self._node(subject_id, IssueComment).item.number, "hid a comment")
        hidden = {"__typename": "IssueComment", "isMinimized": True, "minimizedReason": classifier.lower()}
        return {"minimizedComment": hidden}

    def add_reaction(self, subject_id: str, content: str) -> Fields:
        subject = find_node(self.session, subject_id)
        if not isinstance(subject, Item | IssueComment):
            raise Refusal(422, "The subject takes no reactions.")
        self.session.note_write(subject.item.number, f"reacted with {content.lower()}")
        return {"subject": subject, "reaction": {"content": content}}

    def add_pull_request_review(
        self,
        pull_request_id: str,
        event: str = "",
        body: str = "",
        commit_oid: str = "",
        comments: Sequence[Fields | None] = (),
        threads: Sequence[Fields | None] = (),
    ) -> Fields:
        number = self._number(pull_request_id, PullRequest)
        remarks = [(one.get("path") or "", one["body"]) for one in filter(None, [*comments, *threads])]
        return self._review_payload(self.session.post_review(number, event, body, remarks))

    def _review_payload(self, review_id: int) -> Fields:
        pull, review = self.session.review(review_id)
        view = PullRequestReview(self.session, pull, review_id, review)
        return {"pullRequestReview": view, "reviewEdge": {"node": view}}

    def _pending_review(self, review_id: str, pull_request_id: str = "") -> PullRequestReview:
        """A mutation names a pending review by its own id, or by that of its PR."""
        if review_id:
            return self._node(review_id, PullRequestReview)
        for review in self._node(pull_request_id, PullRequest).reviews(["PENDING"]):
            return review
        raise Refusal(404, "Could not resolve to a pending review.")

    def add_pull_request_review_thread(
        self,
        body: str,
        path: str = "",
        pull_request_review_id: str = "",
        pull_request_id: str = "",
        line: int = 0,
        side: str = "",
        start_line: int = 0,
        start_side: str = "",
        subject_type: str = "",
    ) -> Fields:
        if not pull_request_review_id and not self._node(pull_request_id, PullRequest).reviews(["PENDING"]):
            self.add_pull_request_review(pull_request_id)
        review = self._pending_review(pull_request_review_id, pull_request_id)
        key, comment = self.session.add_pending_comment(review.key, path, body)
        return {"thread": PullRequestReviewComment(self.session, review.item, key, comment).as_thread()}

    def submit_pull_request_review(
        self, event: str, body: str = "", pull_request_review_id: str = "", pull_request_id: str = ""
    ) -> Fields:
        review = self._pending_review(pull_request_review_id, pull_request_id)
        self.session.submit_review(review.key, event, body)
        return self._review_payload(review.key)

    def delete_pull_request_review(self, pull_request_review_id: str) -> Fields:
        review = self._pending_review(pull_request_review_id)
        self.session.discard_review(review.key)
        return {"pullRequestReview": review}

    def request_reviews(
        self, pull_request_id: str, user_ids: Sequence[str] = (), bot_ids: Sequence[str] = (), union: bool = False
    ) -> Fields:
        return self.request_reviews_by_login(pull_request_id, self._logins([*user_ids, *bot_ids]))

    def request_reviews_by_login(
        self,
        pull_request_id: str,
        user_logins: Sequence[str] = (),
        bot_logins: Sequence[str] = (),
        team_slugs: Sequence[str] = (),
        union: bool = False,
    ) -> Fields:
        number = self._number(pull_request_id, PullRequest)
        waiting = requested_reviewers(self.session.pull(number))
        asked = [login for login in (*user_logins, *bot_logins, *team_slugs) if login not in waiting]
        return self._add_events(number, "review_requested", asked)

    def add_assignees_to_assignable(self, assignable_id: str, assignee_ids: Sequence[str] = ()) -> Fields:
        number = self._number(assignable_id)
        return self._set_assignees(number, [*self._assignees(number), *self._logins(assignee_ids)])

    def remove_assignees_from_assignable(self, assignable_id: str, assignee_ids: Sequence[str] = ()) -> Fields:
        number, removed = self._number(assignable_id), self._logins(assignee_ids)
        return self._set_assignees(number, [login for login in self._assignees(number) if login not in removed])

    def replace_actors_for_assignable(
        self, assignable_id: str, actor_ids: Sequence[str] = (), actor_logins: Sequence[str] = ()
    ) -> Fields:
        return self._set_assignees(self._number(assignable_id), [*self._logins(actor_ids), *actor_logins])

    def lock_lockable(self, lockable_id: str, lock_reason: str = "") -> Fields:
        return self._add_events(self._number(lockable_id), "locked", [None])

    def unlock_lockable(self, lockable_id: str) -> Fields:
        return self._add_events(self._number(lockable_id), "unlocked", [None])

    def _set_draft(self, id: str, *, is_draft: bool) -> Fields:
        number = self._number(id, PullRequest)
        self.session.set_draft(number, is_draft=is_draft)
        return self._payload(number)

    def convert_pull_request_to_draft(self, pull_request_id: str) -> Fields:
        return self._set_draft(pull_request_id, is_draft=True)

    def mark_pull_request_ready_for_review(self, pull_request_id: str) -> Fields:
        return self._set_draft(pull_request_id, is_draft=False)

    def merge_pull_request(
        self,
        pull_request_id: str,
        merge_method: str = "",
        commit_headline: str = "",
        commit_body: str = "",
        author_email: str = "",
        expected_head_oid: str = "",
    ) -> Fields:
        pull = self._node(pull_request_id, PullRequest)
        if expected_head_oid and expected_head_oid != pull.head_ref_oid():
            raise Refusal(409, "Head branch was modified. Review and try the merge again.")
        self.session.merge(pull.item.number)
        return self._payload(pull.item.number, mergeQueueEntry=None)

    enable_pull_request_auto_merge = enqueue_pull_request = merge_pull_request

    def disable_pull_request_auto_merge(self, pull_request_id: str) -> Fields:
        number = self._number(pull_request_id, PullRequest)
        self.session.note_write(number, "turned off auto-merge")
        return self._payload(number)
