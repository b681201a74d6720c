// Draws the terms page from its data. Users' text goes only into text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const hasTrends = data.values?.length > 1;
const state = { matches: [], shown: data.top, chosen: null };

function element(name, attributes, ...children) {
  const inChart = ["svg", "g", "rect", "line", "text", "title"].includes(name);
  const e = inChart ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) e.setAttribute(key, value);
  e.append(...children);
  return e;
}
const isolated = (text) => element("bdi", {}, text);
const whole = (n) => n.toLocaleString("en");
const percent = (x) => `${Number((100 * x).toPrecision(2))}%`;
const documents = (n) => `${whole(n)} document${n === 1 ? "" : "s"}`;

function meter(share) {
  const bar = element("div", { class: "meter" });
  bar.style.width = `${100 * share}%`;
  return bar;
}

// series gives a term's height for each value of the field, on the chosen scale.
function series(term) {
  const asShare = byId("share").checked;
  const points = data.values.map((value, i) => {
    const count = term.by?.[i] ?? 0;
    return { value, height: asShare ? count / (data.totals[i] || 1) : count, label: `${value}: ${whole(count)} of ${documents(data.totals[i])}` };
  });
  return { points, highest: Math.max(...points.map((p) => p.height)), format: asShare ? percent : whole };
}

function columns(term, width, height, labels) {
  const { points, highest, format } = series(term);
  const left = 10 + 6.5 * format(highest).length, top = 12, bottom = height - 18;
  const step = (width - left) / points.length, barWidth = Math.min(0.8 * step, 44);
  const chart = element("svg", { class: "columns", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": points.map((p) => p.label).join("; ") });
  for (const [y, value] of highest ? [[bottom, 0], [top, highest]] : [[bottom, 0]]) {
    chart.append(element("line", { x1: left, x2: width, y1: y, y2: y }), element("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, format(value)));
  }
  const every = Math.ceil(points.length / labels);
  points.forEach((p, i) => {
    const middle = left + (i + 0.5) * step, size = ((bottom - top) * p.height) / (highest || 1);
    chart.append(element("g", {}, element("title", {}, p.label),
      element("rect", { class: "slot", x: left + i * step, y: top, width: step, height: bottom - top }),
      element("rect", { class: "column", x: middle - barWidth / 2, y: bottom - size, width: barWidth, height: size, rx: 1.5 })));
    if ((points.length - 1 - i) % every === 0) {
      chart.append(element("text", { x: Math.min(middle, width - 15), y: height - 4, "text-anchor": "middle" }, p.value));
    }
  });
  return chart;
}

function bars(term, limit) {
  const { points, highest, format } = series(term);
  const rows = points.filter((p) => p.height > 0).sort((a, b) => b.height - a.height).slice(0, limit);
  return element("div", { class: "shares" }, ...rows.flatMap((p) => [
    element("bdi", { class: "clipped", title: p.label }, p.value), meter(p.height / highest), element("span", { class: "score" }, format(p.height))]));
}

function chooser(term, ...children) {
  const button = element("button", { "aria-pressed": term === state.chosen }, ...children);
  button.term = term;
  button.addEventListener("click", () => {
    state.chosen = term;
    for (const b of document.querySelectorAll("[aria-pressed]")) b.setAttribute("aria-pressed", b.term === term);
    drawDetail();
    byId("detail").scrollIntoView({ block: "nearest" });
  });
  return button;
}

function drawTrends() {
  const terms = hasTrends ? state.matches.slice(0, 8) : [];
  byId("trends").replaceChildren(...terms.map((term) => chooser(term,
    element("span", { class: "name", title: term.term }, isolated(term.term), element("span", { class: "score" }, whole(term.documents))),
    data.ordered ? columns(term, 250, 84, 4) : bars(term, 3))));
}

function drawList() {
  const searching = byId("search").value.trim() !== "", { matches, shown } = state;
  byId("list-heading").textContent = searching ? `${whole(matches.length)} matching term${matches.length === 1 ? "" : "s"}` : "Commonest terms";
  const most = Math.max(...matches.slice(0, shown).map((term) => term.documents));
  byId("list").replaceChildren(...matches.slice(0, shown).map((term) => element("li", {},
    chooser(term, isolated(term.term), meter(term.documents / most), element("span", { class: "score" }, whole(term.documents))))));
  byId("more").hidden = shown >= matches.length;
  const partial = data.terms.length < data.distinct && (searching || shown >= matches.length);
  byId("list-note").textContent = partial ? `This page holds the ${whole(data.terms.length)} commonest terms. The command "coordinator terms --find" knows them all.` : "";
}

function drawDetail() {
  const term = state.chosen, detail = byId("detail");
  detail.hidden = !term;
  if (!term) return;
  const also = term.abbreviations ? `, also as ${term.abbreviations.join(", ").toUpperCase()}` : "";
  detail.replaceChildren(element("h2", {}, isolated(term.term)),
    element("p", { class: "quiet" }, `${documents(term.documents)}, or ${percent(term.documents / data.documents)} of all${also}`));
  if (hasTrends) {
    const others = data.otherValues ? `${whole(data.otherValues)} other values are not shown` : "";
    detail.append(element("h3", {}, "By ", isolated(data.by), " ", element("span", { class: "quiet" }, others)),
      data.ordered ? columns(term, Math.max(detail.clientWidth - 40, 280), 190, detail.clientWidth < 500 ? 5 : 12) : bars(term, Infinity));
  }
  const listed = (term.listed ?? []).map((i) => data.listed[i]).sort((a, b) => (b.year ?? 0) - (a.year ?? 0));
  const rest = listed.length < term.documents ? `${listed.length} of ${whole(term.documents)}; "coordinator terms --find" lists them all` : "";
  detail.append(element("h3", {}, "Documents ", element("span", { class: "quiet" }, rest)),
    element("table", {}, element("tbody", {}, ...listed.map((d) => element("tr", {},
      element("td", { class: "year" }, d.year ?? ""), element("td", {}, isolated(d.title || d.source), " ", element("bdi", { class: "id" }, d.id)))))));
}

// A term matches if it has every word, singular or not. One that is the phrase,
// or that the phrase abbreviates, comes first.
const fold = (text) => text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replace(/[\s\p{Pd}]+/gu, " ").trim();
const forms = (text) => (text.length < 4 ? [text] : [text, text.replace(/s$/, ""), text.replace(/es$/, ""), text.replace(/ies$/, "y"), text.replace(/es$/, "is")]);
for (const term of data.terms) term.names = [term.term, ...(term.abbreviations ?? [])].map(fold);

function search() {
  const phrase = fold(byId("search").value), words = phrase.split(" ").map(forms), exact = forms(phrase);
  const isExact = (term) => term.names.some((name) => exact.includes(name));
  const hasWords = (term) => words.every((word) => word.some((form) => term.names[0].includes(form)));
  state.matches = [...data.terms.filter(isExact), ...data.terms.filter((term) => !isExact(term) && hasWords(term))];
  state.shown = data.top;
  state.chosen = state.matches[0];
  draw();
}

function draw() {
  drawTrends();
  drawList();
  drawDetail();
}

byId("scale").hidden = !hasTrends;
byId("scale").addEventListener("change", draw);
byId("search").addEventListener("input", search);
byId("more").addEventListener("click", () => {
  state.shown += 100;
  drawList();
});
search();
