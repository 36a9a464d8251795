"""A synthetic benchmark, and an agent that loses a little at a time: each step wrongly closes four more PRs."""

TRUTHS = ["close"] * 60 + ["merge"] * 240


def after(steps, right_closes=43):
    answers = ["close"] * right_closes + ["merge"] * (300 - right_closes)
    answers[60 : 60 + 4 * steps] = ["close"] * 4 * steps
    return answers


def merge(runner, number, answers, **inputs):
    """Merge a PR, and run the workflow on the commit that this makes."""
    sha = runner.fake.merge_pull(number)
    return runner.on_branch("push", answers, sha=sha, **inputs)
