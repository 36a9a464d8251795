// Joins the controls to the view. Every control changes the view, and the page is then drawn from the view alone.

const byId = (id) => document.getElementById(id);
const MENUS = ["show", "baseline", "sort"];
const list = byId("pulls");
const cellButtons = document.querySelectorAll("[data-cell]");
const sliceButtons = document.querySelectorAll("[data-slice]");
const labelButtons = document.querySelectorAll("[data-label]");
let view = readView();
let selected = [];

function without(items, item) {
  return items.filter((other) => other !== item);
}

function drawMissingRows() {
  for (const pull of selected.slice(list.children.length, view.shown)) {
    const rememberOpen = (isOpen) => {
      view.open = isOpen ? [...view.open, pull.id] : without(view.open, pull.id);
      saveView(view, { isStep: false });
    };
    list.append(drawRow(pull, view.open.includes(pull.id), rememberOpen));
  }
  byId("more").hidden = list.children.length >= selected.length;
}

function drawChip(text, changes) {
  const chip = element("button", "", `${text} ×`);
  chip.setAttribute("aria-label", `Remove the filter ${text}`);
  chip.addEventListener("click", () => filterAndGoToList(changes));
  byId("chips").append(chip);
}

function drawControls() {
  for (const id of ["search", ...MENUS]) {
    if (byId(id).value !== view[id]) byId(id).value = view[id];
  }
  for (const button of cellButtons) button.setAttribute("aria-pressed", button.dataset.cell === view.cell);
  for (const button of sliceButtons) {
    button.setAttribute("aria-pressed", view.slices.includes(data.slices[button.dataset.slice]));
  }
  for (const button of labelButtons) {
    button.setAttribute("aria-pressed", view.label === data.labelFilters[button.dataset.label].name);
  }
  byId("chips").replaceChildren();
  if (view.label) drawChip(view.label, { label: "" });
  if (view.cell) {
    const [truth, answer] = view.cell.split(".");
    drawChip(`maintainers ${describeAnswer(truth)}, agent ${describeAnswer(answer)}`, { cell: "" });
  }
  for (const name of view.slices) drawChip(name, { slices: without(view.slices, name) });
}

function drawCount() {
  const heldOut = countHeldOut(view);
  const count = `${selected.length.toLocaleString("en")} of ${pulls.length.toLocaleString("en")} PRs`;
  const unlisted = `, and ${heldOut.isExact ? "" : "up to "}${heldOut.count.toLocaleString("en")} held out`;
  byId("count").textContent = heldOut.count ? count + unlisted : count;
}

function drawUnresolved() {
  const ids = selectUnresolved(view);
  byId("unresolved").replaceChildren(ids.length ? "Also on these unresolved PRs:" : "");
  for (const id of ids) {
    const link = linkOf({ id });
    const name = element(link ? "a" : "span", "", nameOf({ id }));
    if (link) name.href = link;
    byId("unresolved").append(" ", name);
  }
}

function draw() {
  selected = selectPulls(view);
  drawControls();
  drawCount();
  drawUnresolved();
  list.replaceChildren();
  drawMissingRows();
}

function filter(changes, { isStep }) {
  view = { ...view, ...changes, shown: PAGE_SIZE };
  saveView(view, { isStep });
  draw();
}

// The focus moves with the page, so that the next Tab goes on from what the reader sees.
function goToList() {
  byId("browse").scrollIntoView();
  byId("count").focus();
}

function filterAndGoToList(changes) {
  filter(changes, { isStep: true });
  goToList();
}

function showMore() {
  const firstNew = list.children.length;
  view.shown += PAGE_SIZE;
  saveView(view, { isStep: false });
  drawMissingRows();
  list.children[firstNew].querySelector(".toggle").focus();
}

for (const button of cellButtons) {
  const cell = button.dataset.cell;
  button.addEventListener("click", () => filterAndGoToList({ cell: view.cell === cell ? "" : cell }));
}
for (const button of sliceButtons) {
  const name = data.slices[button.dataset.slice];
  button.addEventListener("click", () => {
    const slices = view.slices.includes(name) ? without(view.slices, name) : [...view.slices, name];
    filterAndGoToList({ slices });
  });
}
for (const button of labelButtons) {
  const { name } = data.labelFilters[button.dataset.label];
  button.addEventListener("click", () => filterAndGoToList({ label: view.label === name ? "" : name }));
}
byId("search").addEventListener("input", () => filter({ search: byId("search").value }, { isStep: false }));
for (const id of MENUS) byId(id).addEventListener("change", () => filter({ [id]: byId(id).value }, { isStep: true }));
byId("more").addEventListener("click", showMore);
byId("skip")?.addEventListener("click", goToList);
window.addEventListener("popstate", () => {
  view = readView();
  draw();
});

draw();
// Someone who was sent a view came for the list. After a reload or Back, the browser restores the position itself.
const isFirstVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (location.hash && isFirstVisit) (list.querySelector(".explanation")?.parentElement ?? byId("browse")).scrollIntoView();
