"use strict";
// The PRs that bot/render/report/pulls.py put in the page, and which of them a view selects.

const data = JSON.parse(document.getElementById("data").textContent);
const KIND_ORDER = Object.keys(data.kinds);
const MARKS = { right: "✓ ", wrong: "✗ " };
const ROW_FIELDS = [
  "id", "title", "author", "truth", "truthText", "oldAnswer", "answer", "reason", "confidence", "confidenceText",
  "status", "flip", "isCounted", "slices", "labels",
];

function readPull(row) {
  const pull = {};
  ROW_FIELDS.forEach((field, position) => (pull[field] = row[position]));
  pull.rank = KIND_ORDER.indexOf(pull.flip ?? pull.status);
  return pull;
}

// The newest PR is first.
const pulls = data.rows.map(readPull);
const labelFilters = new Map(data.labelFilters.map((one) => [one.name, one]));

function describeAnswer(answer) {
  return Object.hasOwn(data.answerNames, answer) ? data.answerNames[answer] : answer;
}

function nameOf(pull) {
  return data.hasSeveralRepos ? pull.id : pull.id.replace(/^.*#/, "#");
}

function linkOf(pull) {
  const [, repo, number] = pull.id.match(/^(.*)#(\d+)$/) ?? [];
  const prefix = Object.hasOwn(data.linkPrefixes, repo) ? data.linkPrefixes[repo] : "";
  return prefix ? prefix + number : "";
}

// Returns what maintainers did, and each side's answer. Labels alone are shown where no action is judged.
function decisionsOf(pull) {
  if (!data.judgesActions && pull.labels.length > 0 && pull.status !== "failed" && pull.truth) return pull.labels;
  return [pull.truthText, describeAnswer(pull.oldAnswer || pull.answer), describeAnswer(pull.answer)];
}

function describeLabels([wanted, before, given]) {
  return `maintainers' labels: ${wanted}; agent's: ${before === given ? "" : `${before} → `}${given}`;
}

// The words of a PR's row. The search reads the same ones, so it matches only what is shown.
function wordingOf(pull) {
  const [truth, oldAnswer, answer] = decisionsOf(pull);
  const remarks = [pull.reason];
  if (data.judgesActions && pull.labels.length > 0) remarks.unshift(describeLabels(pull.labels));
  if (pull.confidenceText) remarks.push(`confidence ${pull.confidenceText}`);
  if (data.isCompared && !pull.isCounted && !pull.flip) remarks.push("not compared");
  return {
    name: nameOf(pull),
    title: pull.title || "(no title)",
    author: pull.author ? `@${pull.author}` : "",
    truth,
    before: oldAnswer !== answer ? `${oldAnswer} → ` : "",
    answer: (MARKS[pull.status] ?? "") + answer,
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

// These filters read only a PR's truth and answers, so they apply to the counts of held-out PRs too.
function passesAnswerFilters(view, pull) {
  const isOfKind = view.show === "all" || view.show === pull.status || view.show === pull.flip;
  const isInCell = !view.cell || (pull.isCounted && view.cell === `${pull.truth}.${pull.answer}`);
  const hasOldAnswer = view.baseline === "any" || view.baseline === pull.oldAnswer;
  return isOfKind && isInCell && hasOldAnswer;
}

// Returns a test of a PR. Slices of one dimension, such as two periods, share no PR, so either of them will do.
function slicesFor(names) {
  const byDimension = new Map();
  for (const slice of names.map((name) => data.slices.indexOf(name))) {
    const dimension = data.dimensions[slice];
    byDimension.set(dimension, [...(byDimension.get(dimension) ?? []), slice]);
  }
  const choices = [...byDimension.values()];
  return (pull) => choices.every((slices) => slices.some((slice) => pull.slices.includes(slice)));
}

// A PR must pass every filter of the view.
function selectPulls(view) {
  const isFound = searchFor(view.search);
  const isInSlices = slicesFor(view.slices);
  const labelled = new Set(labelFilters.get(view.label)?.ids);
  const offered = view.label ? pulls.filter((pull) => labelled.has(pull.id)) : pulls;
  const selected = offered.filter((pull) => passesAnswerFilters(view, pull) && isInSlices(pull) && isFound(pull));
  return SORTS[view.sort](selected);
}

// A deployed labeller is also judged on unresolved PRs, which have a row only if they are newly wrong.
function selectUnresolved(view) {
  if (!view.label) return [];
  const listed = new Set(pulls.map((pull) => pull.id));
  return labelFilters.get(view.label).ids.filter((id) => !listed.has(id));
}

// A search or a slice could single out a held-out PR, so the page knows only how many they select at most.
function countHeldOut(view) {
  let count = 0;
  for (const [answered, prs] of data.heldOut) if (passesAnswerFilters(view, answered)) count += prs;
  const isExact = !view.search.trim() && view.slices.length === 0;
  if (!view.label) return { count, isExact };
  const ofLabel = labelFilters.get(view.label).heldOut;
  const isAlone = view.show === "all" && view.baseline === "any" && !view.cell;
  return { count: isAlone ? ofLabel : Math.min(count, ofLabel), isExact: isExact && isAlone };
}
