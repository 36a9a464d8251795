// Draws one PR. All text goes in as text, never as markup.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function quoteForShell(word) {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

function drawExplanation(pull) {
  const box = element("div", "explanation");
  if (!Object.hasOwn(data.explanations, pull.id)) {
    box.append(document.getElementById("not-explained").content.cloneNode(true));
    box.querySelector(".pr").textContent = quoteForShell(pull.id);
    return box;
  }
  for (const section of data.explanations[pull.id]) {
    box.append(element("h3", "", section.heading));
    for (const line of section.lines) box.append(element("p", "", line));
    if (section.quote) box.append(element("blockquote", "", section.quote));
  }
  return box;
}

function drawOutcome(pull, wording) {
  const answer = element("strong", pull.status, wording.answer);
  const truth = element("strong", "", wording.truth);
  const line = element("div", "", "Maintainers: ", truth, " · Agent: ", wording.before, answer);
  const remarks = element("div", "quiet", wording.remarks);
  if (wording.flip) remarks.prepend(element("span", "flip", wording.flip), " ");
  return element("div", "outcome", line, remarks);
}

// `onToggle` is told whether the reader opened the row or closed it.
function drawRow(pull, startsOpen, onToggle) {
  const wording = wordingOf(pull);
  const link = linkOf(pull);
  const [, repo, number] = wording.name.match(/^(.*?)(#\d+)?$/s);
  const name = element(link ? "a" : "span", "id", repo, element("span", "pr-number", number ?? ""));
  if (link) name.href = link;
  const toggle = element("button", "toggle", wording.title);
  const title = element("div", "title", toggle, element("div", "quiet", wording.author));
  const row = element("li", "pull", element("div", "name", name, title), drawOutcome(pull, wording));

  function setOpen(isOpen) {
    toggle.setAttribute("aria-expanded", isOpen);
    if (isOpen) row.append(drawExplanation(pull));
    else row.querySelector(".explanation")?.remove();
  }

  toggle.addEventListener("click", () => {
    const isOpen = toggle.getAttribute("aria-expanded") === "false";
    setOpen(isOpen);
    onToggle(isOpen);
  });
  setOpen(startsOpen);
  return row;
}
