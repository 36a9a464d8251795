"use strict";
// The PRs that bot/render/report/pulls.py put in the page, and which of them a view selects.

const data = JSON.parse(document.getElementById("data").textContent);
const KIND_ORDER = Object.keys(data.kinds);
const MARKS = { right: "✓ ", wrong: "✗ " };
const NON_ANSWERS = { silent: "no answer", abstain: "abstained", failed: "call failed" };

function readPull(row) {
  const [id, title, truth, truthText, oldAnswer, answer, reason, confidence, status, flip, isCounted, slices] = row;
  const rank = KIND_ORDER.indexOf(flip ?? status);
  return { id, title, truth, truthText, oldAnswer, answer, reason, confidence, status, flip, isCounted, slices, rank };
}

// The newest PR is first.
const pulls = data.rows.map(readPull);

function describeAnswer(answer) {
  return NON_ANSWERS[answer] ?? answer;
}

function linkOf(pull) {
  const [, repo, number] = pull.id.match(/^(.*)#(\d+)$/) ?? [];
  const prefix = Object.hasOwn(data.linkPrefixes, repo) ? data.linkPrefixes[repo] : "";
  return prefix ? prefix + number : "";
}

// The words of a PR's row. The search reads the same ones, so it matches only what is shown.
function wordingOf(pull) {
  const hasChanged = pull.oldAnswer && pull.oldAnswer !== pull.answer;
  const remarks = [pull.reason];
  if (pull.confidence !== null) remarks.push(`confidence ${pull.confidence}`);
  if (data.isCompared && !pull.isCounted) remarks.push("not compared");
  return {
    name: data.hasSeveralRepos ? pull.id : pull.id.replace(/^.*#/, "#"),
    title: pull.title || "(no title)",
    truth: pull.truthText,
    before: hasChanged ? `${describeAnswer(pull.oldAnswer)} → ` : "",
    answer: (MARKS[pull.status] ?? "") + describeAnswer(pull.answer),
    flip: pull.flip ? data.kinds[pull.flip] : "",
    remarks: remarks.filter(Boolean).join(" · "),
  };
}

// Returns a test of a PR. An address, or OWNER/REPO#NUMBER, selects that one PR.
function searchFor(query) {
  const text = query.trim().toLowerCase();
  const address = text.match(/([\w.-]+\/[\w.-]+)(?:\/pull\/|#)(\d+)/);
  if (address) return (pull) => pull.id.toLowerCase() === `${address[1]}#${address[2]}`;
  if (!text) return () => true;
  const words = text.split(/\s+/);
  return (pull) => {
    pull.searchText ??= Object.values(wordingOf(pull)).join(" ").toLowerCase();
    return words.every((word) => pull.searchText.includes(word));
  };
}

const SORTS = {
  attention: (list) => list.sort((first, second) => first.rank - second.rank),
  newest: (list) => list,
  oldest: (list) => list.reverse(),
  confidence: (list) => list.sort((first, second) => (second.confidence ?? -1) - (first.confidence ?? -1)),
};

// A PR must pass every filter of the view.
function selectPulls(view) {
  const isFound = searchFor(view.search);
  const slices = view.slices.map((name) => data.slices.indexOf(name));
  const selected = pulls.filter((pull) => {
    const isOfKind = view.show === "all" || view.show === pull.status || view.show === pull.flip;
    const isInCell = !view.cell || (pull.isCounted && view.cell === `${pull.truth}.${pull.answer}`);
    const isInSlices = slices.every((slice) => pull.slices.includes(slice));
    return isOfKind && isInCell && isInSlices && isFound(pull);
  });
  return SORTS[view.sort](selected);
}

// The page knows how many held-out PRs a kind or a cell has, and nothing of any narrower view.
function countHeldOut(view) {
  const isNarrower = view.search.trim() || view.slices.length > 0 || (view.cell && view.show !== "all");
  return isNarrower ? 0 : (data.heldOut[view.cell || view.show] ?? 0);
}
