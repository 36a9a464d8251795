// The view lives after the "#" of the address, so that it survives a reload and can be sent on.

const PAGE_SIZE = 50;

// Returns the wanted value if the control offers it, and else the control's first.
function offeredBy(id, wanted) {
  const offered = Array.from(document.getElementById(id).options, (option) => option.value);
  return offered.includes(wanted) ? wanted : offered[0];
}

// Anyone can edit an address, so a value that makes no sense gives way to the default.
function readView() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const cell = fields.get("cell") ?? "";
  return {
    search: fields.get("search") ?? "",
    show: offeredBy("show", fields.get("show")),
    baseline: offeredBy("baseline", fields.get("baseline")),
    sort: offeredBy("sort", fields.get("sort")),
    cell: /^\w+\.\w+$/.test(cell) ? cell : "",
    label: labelFilters.has(fields.get("label")) ? fields.get("label") : "",
    slices: fields.getAll("slice"),
    open: fields.getAll("open"),
    shown: Math.max(PAGE_SIZE, parseInt(fields.get("shown"), 10) || 0),
  };
}

function addressOf(view) {
  const fields = new URLSearchParams();
  if (view.search) fields.set("search", view.search);
  if (view.show !== "all") fields.set("show", view.show);
  if (view.baseline !== "any") fields.set("baseline", view.baseline);
  if (view.sort !== "attention") fields.set("sort", view.sort);
  if (view.cell) fields.set("cell", view.cell);
  if (view.label) fields.set("label", view.label);
  for (const name of view.slices) fields.append("slice", name);
  for (const id of view.open) fields.append("open", id);
  if (view.shown > PAGE_SIZE) fields.set("shown", view.shown);
  return `#${fields}`;
}

// Back undoes a step. A keystroke or an opened row is too small to be one.
function saveView(view, { isStep }) {
  if (isStep) history.pushState(null, "", addressOf(view));
  else history.replaceState(null, "", addressOf(view));
}
