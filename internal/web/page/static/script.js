// The pages work without this script. It saves them from reloading, takes
// dropped files, and ties each list entry to its marks. The server writes all HTML.
"use strict";

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

async function fetchPage(url, options) {
  const response = await fetch(url, options);
  if (response.status === 401) location.reload(); // to sign in again
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// problemOf also reads the error page of a proxy.
const problemOf = (page) => page.querySelector("[role=alert]")?.textContent ?? page.title;

function setUpForm(form) {
  const [text, file, result, button] = ["text", "file", "result", "extract"].map(byId);
  let pending;

  function showProblem(message) {
    const p = Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: message });
    result.replaceChildren(p);
  }

  function showBusy(busy) {
    result.ariaBusy = busy ? "true" : null;
    button.textContent = busy ? "Working…" : "Extract";
    byId("announce").textContent = busy ? "Working" : (byId("summary")?.textContent ?? "");
  }

  async function submit(event) {
    event.preventDefault();
    pending?.abort();
    const { signal } = (pending = new AbortController());
    const limit = Number(form.dataset.maxBytes);
    showBusy(true);
    try {
      if (file.files[0]?.size > limit) {
        return showProblem(`the file is over the limit of ${limit / 2 ** 20} MiB; 'coordinator extract' takes larger ones`);
      }
      const page = await fetchPage(form.action, { method: "POST", body: new FormData(form), signal });
      const fresh = page.getElementById("result");
      if (fresh) result.replaceChildren(...fresh.childNodes);
      else showProblem(problemOf(page));
    } catch {
      if (!signal.aborted) showProblem("the server does not answer, or the file has changed since it was chosen");
    } finally {
      if (!signal.aborted) showBusy(false);
    }
  }

  // A chosen file stands in for the text, which is kept and not sent.
  function fileChanged() {
    text.disabled = file.files.length > 0;
    byId("remove").hidden = !text.disabled;
  }

  form.addEventListener("submit", submit);
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  file.addEventListener("change", () => {
    fileChanged();
    if (file.files.length) form.requestSubmit();
  });
  byId("model").addEventListener("change", () => {
    if (byId("summary")) form.requestSubmit();
  });
  byId("remove").addEventListener("click", () => {
    file.value = "";
    fileChanged();
    text.focus();
  });
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", name === "dragover");
      if (name !== "drop") return;
      if (event.dataTransfer.files.length !== 1) return showProblem("drop one file at a time; 'coordinator extract' takes many");
      file.files = event.dataTransfer.files;
      file.dispatchEvent(new Event("change"));
    });
  }
  const example = byId("example");
  if (example) {
    example.hidden = false;
    example.addEventListener("click", () => {
      text.value = example.dataset.text;
      button.focus();
      form.requestSubmit();
    });
  }
  fileChanged();
}

// choose outlines the marks of one list entry, or of none, and returns them.
function choose(key) {
  for (const mark of all("mark.chosen")) mark.classList.remove("chosen", "here");
  for (const entry of all("[data-key]")) entry.ariaCurrent = entry.dataset.key === key ? "true" : null;
  const marks = key ? all(`mark[data-keys~="${key}"]`) : [];
  for (const mark of marks) mark.classList.add("chosen");
  return marks;
}

function setUpMarks(result) {
  result.addEventListener("click", (event) => {
    const entry = event.target.closest("[data-key]");
    const mark = event.target.closest("mark:not(.covered)");
    if (entry) {
      // Each further click goes to the next occurrence.
      event.preventDefault();
      const before = entry.ariaCurrent && document.querySelector("mark.here");
      const marks = choose(entry.dataset.key).filter((m) => m.dataset.label);
      const next = marks[(marks.indexOf(before) + 1) % marks.length];
      next?.classList.add("here");
      next?.scrollIntoView({ block: "nearest" });
    } else if (mark) {
      choose(mark.dataset.keys.split(" ")[0]);
    }
  });
  document.addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
}

// keepLive replaces the parts of the page that the server now writes otherwise.
function keepLive(regions) {
  const shown = new Map(regions.map((region) => [region, region.innerHTML]));

  async function refresh() {
    const page = await fetchPage(location.href);
    for (const [region, html] of shown) {
      const fresh = page.getElementById(region.id);
      if (!fresh) throw new Error(problemOf(page));
      const selecting = !getSelection().isCollapsed && getSelection().containsNode(region, true);
      if (fresh.innerHTML === html || selecting) continue;
      const focused = region.contains(document.activeElement) && document.activeElement.id;
      shown.set(region, fresh.innerHTML);
      region.replaceChildren(...fresh.childNodes);
      if (focused) byId(focused)?.focus({ preventScroll: true });
    }
  }

  async function tick() {
    let problem = "";
    if (!document.hidden) await refresh().catch((error) => (problem = `this page is out of date, and will keep trying (${error.message})`));
    if (byId("offline").textContent !== problem) Object.assign(byId("offline"), { textContent: problem, hidden: !problem });
    setTimeout(tick, 1000);
  }
  setTimeout(tick, 1000);
}

if (byId("try")) {
  setUpForm(byId("try"));
  setUpMarks(byId("result"));
}
if (all("[data-live]").length) keepLive(all("[data-live]"));
