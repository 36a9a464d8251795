// The rules are read through the API at the event's commit, which on `pull_request` is the test merge.
import { matchesGlob } from "node:path";
import { getInput } from "@actions/core";
import { context, getOctokit } from "@actions/github";
import { parse } from "yaml";

const { rest, paginate } = getOctokit(getInput("token"));
const { owner, repo, number } = context.issue;

const { data } = await rest.repos.getContent({ owner, repo, path: ".github/labeler.yml", ref: context.sha });
const rules = parse(Buffer.from(data.content, data.encoding).toString());
const files = await paginate(rest.pulls.listFiles, { owner, repo, pull_number: number });

const isChanged = (pattern) => files.some((file) => matchesGlob(file.filename, pattern));
const labels = Object.keys(rules).filter((label) => rules[label].some(isChanged));
if (labels.length) await rest.issues.addLabels({ owner, repo, issue_number: number, labels });
