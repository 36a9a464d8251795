// Labels a PR that closes an issue, and reports the number of open PRs and the length of the README.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { Octokit } = createRequire(import.meta.url)("octokit");
const octokit = new Octokit({ auth: process.env.GITHUB_TOKEN, throttle: { enabled: false } });
const [owner, repo] = process.env.GITHUB_REPOSITORY.split("/");
const { number } = JSON.parse(readFileSync(process.env.GITHUB_EVENT_PATH)).pull_request;

const open = await octokit.paginate(octokit.rest.pulls.list, { owner, repo, per_page: 25 });
const { data: readme } = await octokit.rest.repos.getContent({ owner, repo, path: "README.md" });
const { repository } = await octokit.graphql(
  `query ($owner: String!, $repo: String!, $number: Int!) {
    repository(owner: $owner, name: $repo) {
      pullRequest(number: $number) { closingIssuesReferences(first: 10) { nodes { number state } } }
    }
  }`,
  { owner, repo, number },
);
const issues = repository.pullRequest.closingIssuesReferences.nodes.map((issue) => [issue.number, issue.state]);

const target = { owner, repo, issue_number: number };
const lines = Buffer.from(readme.content, "base64").toString().split("\n").length - 1;
const body = JSON.stringify({ open: open.length, readme: lines, issues });
await octokit.rest.issues.createComment({ ...target, body });
if (issues.length) await octokit.rest.issues.addLabels({ ...target, labels: ["bug"] });
