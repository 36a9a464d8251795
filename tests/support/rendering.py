"""Renders comments as the Action would, and reads them as GitHub's Markdown engine shows them."""

from html.parser import HTMLParser

import cmarkgfm

from bot.render.outcome.comment import render_comment
from bot.render.outcome.present import present
from bot.render.shared.context import CheckContext, RenderContext
from bot.scoring.compare.outcome import result_of
from bot.scoring.compare.verdict import judge
from bot.scoring.gate.decision import decide
from bot.templating.sandbox import UserTemplate

CHECK = CheckContext(
    repo="acme/widgets",
    number=7,
    base_branch="main",
    run_id=1,
    workflow_file="paretobot.yml",
    artifact_name="paretobot-result-agent",
)


def view_of(outcome, fail_on="confirmed", policy=None, check=CHECK):
    result = result_of(outcome)
    agent = result.report.subject_id if result else "agent"
    context = RenderContext(agent=agent, server_url="https://github.com", head_sha="a" * 40, check=check)
    return present(outcome, decide(outcome, fail_on, policy), context)


def comment(baseline, candidate, template=None, **options):
    view = view_of(judge(baseline, candidate), **options)
    return render_comment(view, UserTemplate("own.j2", template) if template else None)


def to_html(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(markdown, cmarkgfm.Options.CMARK_OPT_UNSAFE)


class Shown(HTMLParser):
    """`live_text` is what stands outside code spans, and `unfolded_text` what stands outside folds."""

    def __init__(self, markdown):
        super().__init__()
        self.tags = []
        self.links = []
        self.live_text = ""
        self.unfolded_text = ""
        self._in_code = False
        self._folds = 0
        self.feed(to_html(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name == "href"]
        if tag == "code":
            self._in_code = True
        if tag == "details":
            self._folds += 1

    def handle_endtag(self, tag):
        if tag == "code":
            self._in_code = False
        if tag == "details":
            self._folds -= 1

    def handle_data(self, data):
        if not self._in_code:
            self.live_text += data
        if not self._folds:
            self.unfolded_text += data
