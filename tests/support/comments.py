"""Reads paretobot's comments as a person would. Only this file knows how a comment words its verdict."""

import re


def verdict_of(body):
    """The Pareto verdict in a comment or a job summary, spelled as the `verdict` output spells it."""
    verdict = re.search(r"(?:Pareto verdict: (?:\*\*|<b>)|· verdict )(\w+)", body)
    assert verdict, f"This text has no verdict:\n{body}"
    return verdict[1]


def first_line(body):
    return next(line for line in body.splitlines() if "**paretobot: " in line)


def own_comments(fake, number):
    """The comments in which paretobot keeps its verdicts on a PR, oldest first."""
    return [body for body in fake.bodies(number) if re.match(r"<!-- paretobot \S+ [0-9a-f]{40}", body)]


def verdicts_on(fake, number):
    return [verdict_of(body) for body in own_comments(fake, number)]


def only_comment(fake, number):
    (body,) = fake.bodies(number)
    return body
