"""Asks for changes to a PR of over three files, and merges any other."""

import os

from github import Auth, Github

github = Github(auth=Auth.Token(os.environ["GITHUB_TOKEN"]), seconds_between_requests=0, seconds_between_writes=0)
repo = github.get_repo(os.environ["GITHUB_REPOSITORY"])
pull = repo.get_pull(int(os.environ["PR_NUMBER"]))
files = list(pull.get_files())
merged = github.search_issues(f"repo:{repo.full_name} is:pr is:merged author:{pull.user.login}").totalCount
summary = f"{pull.get_commits().totalCount} commits add {sum(file.additions for file in files)} lines; {merged} merged"
if len(files) > 3:
    pull.create_review(body=summary, event="REQUEST_CHANGES")
else:
    pull.create_issue_comment(summary)
    pull.merge()
