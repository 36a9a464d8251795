"use strict";
// The table of PRs. Only a page of rows is in the document at a time, and all text goes in as text.
const PAGE = 100;
const byId = (id) => document.getElementById(id);
const pulls = JSON.parse(byId("data").textContent).map(([id, url, title, truth, fate, old, answer, reason, slices, flip]) => ({
  id, url, title, truth, fate, old, answer, reason, slices, flip, text: `${id} ${title} ${reason}`.toLowerCase(),
}));
const hasSeveralRepos = new Set(pulls.map((pr) => pr.id.split("#")[0])).size > 1;
const kinds = {
  all: () => true,
  wrong: (pr) => pr.answer !== pr.truth,
  broken: (pr) => pr.flip === "newly_wrong",
  fixed: (pr) => pr.flip === "fixed",
};
let chosen = null;
let matches = [];

function isChosen(pr) {
  if (!chosen) return true;
  const { truth, answer, slice } = chosen.dataset;
  return slice ? pr.slices.includes(slice) : pr.truth === truth && pr.answer === answer && pr.old !== "failed";
}

function showMore() {
  const body = byId("pulls").tBodies[0];
  for (const pr of matches.slice(body.rows.length, body.rows.length + PAGE)) {
    const name = document.createElement(pr.url ? "a" : "span");
    name.textContent = hasSeveralRepos ? pr.id : pr.id.replace(/^.*#/, "#");
    if (pr.url) name.href = pr.url;
    const change = pr.old && pr.old !== pr.answer ? `${pr.old} → ` : "";
    const answer = `${pr.answer === pr.truth ? "✓" : "✗"} ${change}${pr.answer}`;
    const row = body.insertRow();
    for (const content of [name, pr.title, pr.fate, answer, pr.reason]) row.insertCell().append(content);
  }
  byId("more").hidden = body.rows.length >= matches.length;
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const isKind = kinds[byId("show").value];
  matches = pulls.filter((pr) => isKind(pr) && isChosen(pr) && words.every((word) => pr.text.includes(word)));
  byId("count").textContent = `${matches.length.toLocaleString("en")} of ${pulls.length.toLocaleString("en")} PRs`;
  byId("pulls").tBodies[0].replaceChildren();
  showMore();
}

function choose(button) {
  chosen?.setAttribute("aria-pressed", "false");
  chosen = button === chosen ? null : button;
  chosen?.setAttribute("aria-pressed", "true");
  byId("clear").hidden = !chosen;
  if (chosen) {
    const { truth, answer, slice } = chosen.dataset;
    byId("clear").textContent = `Clear “${slice ?? `maintainers ${truth}, agent ${answer}`}”`;
    byId("count").scrollIntoView({ block: "center" });
  }
  filter();
}

if (byId("pulls")) {
  for (const button of document.querySelectorAll("[aria-pressed]")) button.onclick = () => choose(button);
  byId("clear").onclick = () => { choose(null); byId("search").focus(); };
  byId("search").oninput = byId("show").onchange = filter;
  byId("more").onclick = showMore;
  filter();
}
