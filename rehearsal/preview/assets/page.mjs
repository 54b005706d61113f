import "uplot/dist/uPlot.min.css";
import "./page.css";
import { clock, drawGraph } from "./graph.mjs";

const data = JSON.parse(document.getElementById("data").textContent);
const [runPicker, viewPicker, dashboard, timeline, key] = ["run", "view", "dashboard", "timeline", "key"].map((id) =>
  document.getElementById(id),
);

const MARKS = {
  scenario: { label: "scenario", color: "#5f6b7a", onGraphs: true },
  ALARM: { label: "alarm", color: "#d62728", onGraphs: true },
  OK: { label: "cleared", color: "#2ca02c", onGraphs: true },
  action: { label: "remediation", color: "#8e44ad", onGraphs: true, above: true },
  scaling: { label: "scaling", color: "#1f77b4" },
  message: { label: "message", color: "#e08600" },
};

let plots = [];
let alarmLists = [];
let shownMomentMs;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function markOf({ type, state }) {
  return MARKS[type === "alarm" ? state : type] ?? MARKS.message;
}

function firingAt(run, atMs) {
  const changes = run.timeline.filter((entry) => entry.type === "alarm" && entry.atMs <= atMs);
  const states = new Map(changes.map(({ alarmName, state }) => [alarmName, state]));
  return new Set([...states.keys()].filter((name) => states.get(name) === "ALARM"));
}

/** The first moment at which the most alarms were on. */
function worstMoment(run) {
  const moments = run.timeline.filter(({ state }) => state === "ALARM").map(({ atMs }) => atMs);
  return moments.reduce(
    (worst, atMs) => (firingAt(run, atMs).size > firingAt(run, worst).size ? atMs : worst),
    run.endMs,
  );
}

function showMoment(run, atMs) {
  if (atMs === shownMomentMs) return;
  shownMomentMs = atMs;
  const firing = firingAt(run, atMs);
  for (const { box, caption, properties } of alarmLists) {
    const names = properties.alarms.map((arn) => arn.slice(arn.indexOf(":alarm:") + ":alarm:".length));
    const tiles = names
      .filter((name) => !properties.states || firing.has(name))
      .sort((a, b) => firing.has(b) - firing.has(a))
      .map((name) => element("div", firing.has(name) ? "tile firing" : "tile", name.slice(run.alarmPrefix.length)));
    box.replaceChildren(...(tiles.length > 0 ? tiles : [element("p", "none", "None")]));
    caption.textContent = `at ${clock(atMs)}`;
  }
}

function place({ type, x, y, width = 6, height = 6, properties }) {
  const card = element("section", `${type} ${properties.background ?? "card"}`);
  const corner = x === undefined ? "auto / auto" : `${y + 1} / ${x + 1}`;
  card.style.gridArea = `${corner} / span ${height} / span ${width}`;
  dashboard.append(card);
  if (type === "text") {
    // Made from Markdown by a renderer that escapes HTML.
    card.innerHTML = properties.html;
    return {};
  }
  const [heading, box] = [element("h3", "", properties.title), element("div", "body")];
  const caption = heading.appendChild(element("small", "", properties.yAxis?.left?.label));
  card.append(heading, box);
  return { box, caption };
}

function showDashboard() {
  const run = data.runs[runPicker.selectedIndex];
  const view = run.views[viewPicker.selectedIndex];
  for (const plot of plots) plot.destroy();
  dashboard.replaceChildren();
  const widgets = (data.dashboards[view?.dashboard] ?? []).map((widget) => ({ ...widget, ...place(widget) }));
  const events = run.timeline.map((entry) => ({ ...entry, ...markOf(entry) })).filter(({ onGraphs }) => onGraphs);
  const setting = { ...run, events, onMoment: (atMs) => showMoment(run, atMs) };
  alarmLists = widgets.filter(({ type }) => type === "alarm");
  plots = widgets.flatMap(({ type, box, properties }, position) => {
    const lines = view.lines[position].map((at) => data.points[at]);
    return type === "metric" ? drawGraph(box, properties, lines, setting) : [];
  });
  shownMomentMs = undefined;
  showMoment(run, worstMoment(run));
}

function timelineEntry(run, entry) {
  const item = element("li", "");
  const line = element(entry.body ? "summary" : "div", "");
  line.append(element("time", "", clock(entry.atMs)), entry.body ? `${entry.type}: ${entry.text}` : entry.text);
  const holder = entry.body ? item.appendChild(element("details", "")) : item;
  holder.append(line, ...(entry.body ? [element("pre", "", entry.body)] : []));
  item.style.borderColor = markOf(entry).color;
  item.addEventListener("pointerenter", () => showMoment(run, entry.atMs));
  return item;
}

function showRun() {
  const run = data.runs[runPicker.selectedIndex];
  const chosen = viewPicker.value;
  viewPicker.replaceChildren(...run.views.map(({ label }) => new Option(label, label, false, label === chosen)));
  const entries = run.timeline.map((entry) => timelineEntry(run, entry));
  timeline.replaceChildren(...(entries.length > 0 ? entries : [element("li", "", "Nothing happened.")]));
  showDashboard();
}

for (const { label, color } of Object.values(MARKS)) {
  key.appendChild(element("span", "", label)).style.borderColor = color;
}
for (const { title, tableName } of data.runs) runPicker.append(new Option(`${title} (${tableName})`));
if (data.runs.length > 0) {
  runPicker.addEventListener("change", showRun);
  viewPicker.addEventListener("change", showDashboard);
  addEventListener("resize", showDashboard);
  showRun();
}
