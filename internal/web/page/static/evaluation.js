// Sorts, filters and pages the index of documents. Without it, the index shows
// them all, with the most errors first.
const pageSize = 50;
const byId = (id) => document.getElementById(id);
const list = byId("documents");
const headings = [...document.querySelectorAll(".index-head button")];
const rows = [...list.children].map((element) => {
  const [name, ...numbers] = element.querySelector("summary").children;
  // A document with nothing to find and nothing found has no F1, and no errors.
  const values = numbers.map((cell) => (isNaN(cell.textContent) ? 1 : Number(cell.textContent)));
  return { element, values: [name.firstChild.textContent, ...values], text: element.textContent.toLowerCase() };
});
const names = new Intl.Collator(undefined, { numeric: true });
let first = 0;

function show() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const found = rows.filter((row) => row.text.includes(wanted));
  const page = found.slice(first, first + pageSize);
  list.replaceChildren(...page.map((row) => row.element));
  byId("shown").textContent = page.length ? `${first + 1}–${first + page.length} of ${found.length}` : "No document matches.";
  byId("pages").hidden = found.length <= pageSize;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + pageSize >= found.length;
  nameUnfoldButton();
}

function anyFolded() {
  return list.querySelector("details:not([open])") !== null;
}

function nameUnfoldButton() {
  byId("unfold").textContent = anyFolded() || !list.firstChild ? "Open all" : "Fold all";
}

function sortBy(heading) {
  const column = headings.indexOf(heading);
  const order = { ascending: "descending", descending: "ascending" }[heading.dataset.order] ?? heading.dataset.first;
  for (const other of headings) {
    delete other.dataset.order;
    other.setAttribute("aria-pressed", other === heading);
  }
  heading.dataset.order = order;
  const compare = column === 0 ? names.compare : (a, b) => a - b;
  rows.sort((a, b) => (order === "ascending" ? 1 : -1) * compare(a.values[column], b.values[column]));
  first = 0;
  show();
}

function turn(pages) {
  first += pages * pageSize;
  show();
  byId("tools").scrollIntoView();
}

for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
byId("filter").addEventListener("input", () => {
  first = 0;
  show();
});
byId("unfold").addEventListener("click", () => {
  const open = anyFolded();
  for (const element of list.children) element.open = open;
});
list.addEventListener("toggle", nameUnfoldButton, true);
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
byId("tools").hidden = false;
show();
