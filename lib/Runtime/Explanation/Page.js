// Draws the kernels as a column of boxes, with the edges in lanes beside them.
// So the text has one size however many kernels there are. Strings from the
// model only ever become text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const { name, kernels, once, remarks } = JSON.parse(byId("data").textContent);

/** An element with `children`, of which strings are text and null is nothing. */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child) => child !== null));
  return element;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const timeOf = (some) => some.reduce((sum, kernel) => sum + (kernel.us ?? 0), 0);
const totalTime = timeOf(kernels);
const longestTime = kernels.reduce((most, { us }) => Math.max(most, us ?? 0), 0);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function formatTime(us) {
  const amount = us < 1000 ? `${+us.toPrecision(3)} us` : `${+(us / 1000).toPrecision(3)} ms`;
  return `${amount}, ${((100 * us) / totalTime).toFixed(1)}%`;
}

// Which remark belongs where. A reason of fusion starts with one op, and names
// the other just before its colon.

const startsIn = (remark, kernel) => kernel.ops.some((op) => remark.reason.startsWith(`${op} `));
const names = (remark, op) => remark.reason.split(": ")[0].endsWith(` ${op}`);
const endsIn = (remark, kernel) => kernel.ops.some((op) => names(remark, op));
const remarksAt = groupBy(remarks, (remark) => remark.location);

/** Gives each kernel its remarks, and returns those that belong to none. */
function placeRemarks() {
  const byLocation = groupBy(kernels, (kernel) => kernel.location);
  const unplaced = [];
  let last = 0;
  for (const remark of remarks) {
    const here = byLocation.get(remark.location) ?? [];
    let owner = here.at(-1);
    // A kernel has the location of only one of its ops. Fusion goes through the
    // ops in order, so another op is in the kernel of the last remark or near it.
    if (remark.name.startsWith("fuse")) {
      const near = [0, 1, 2, -1, 3].map((step) => kernels[last + step]).filter(Boolean);
      const ahead = here.filter((kernel) => kernel.number >= last);
      owner = [...ahead, ...here, ...near].find((kernel) => startsIn(remark, kernel));
      last = owner?.number ?? last;
    }
    (owner?.remarks ?? unplaced).push(remark);
  }
  return unplaced;
}

/** The remark that says why `kernel` is apart from `producer`, if there is one. */
function findReason(kernel, producer) {
  // The kernels that one op of the source becomes share its location.
  const declined = (owner, name) =>
    [...owner.remarks, ...(remarksAt.get(owner.location) ?? [])].filter(
      (remark) => !remark.made && remark.name === name && startsIn(remark, owner));
  const apart = declined(kernel, "fuse");
  return apart.find((remark) => names(remark, producer.ops.at(-1))) ??
    declined(producer, "fuse-into-access").find((remark) => endsIn(remark, kernel)) ??
    apart.find((remark) => endsIn(remark, producer));
}

// Repeated layers.

/** The runs of kernels that repeat those before them, as {begin, end, period}. */
function findRepeats() {
  const fewestKernels = 24, fewestHidden = 4, longestPeriod = 400;
  const repeats = [];
  for (let start = 0; kernels.length >= fewestKernels && start < kernels.length; start++) {
    let best = null;
    for (let period = 1; period <= longestPeriod && start + 2 * period <= kernels.length; period++) {
      const begin = start + period;
      let end = begin;
      while (kernels[end]?.form === kernels[end - period].form) end++;
      end -= (end - begin) % period;
      if (end - begin > (best ? best.end - best.begin : fewestHidden - 1))
        best = { begin, end, period };
    }
    if (best) start = repeats[repeats.push(best) - 1].end - 1;
  }
  return repeats;
}

// The rows.

function linkTo(kernel) {
  const link = make("a", "", `kernel ${kernel.number}`);
  link.href = `#kernel-${kernel.number}`;
  link.onclick = () => reveal(kernel);
  return link;
}

function describeRemark({ name, made, location, reason }) {
  return make("p", "", `${name}${made ? "" : " declined"}: ${reason} `, make("span", "faint", location));
}

function describeBoundary(kernel, producer) {
  const remark = findReason(kernel, producer);
  return make("p", "boundary", "From ", linkTo(producer), remark ? `: ${remark.reason}` : ", through memory");
}

/** In their order or, if there are many, each once with its count. */
function labelOps(ops) {
  const mostInOrder = 24;
  if (ops.length <= mostInOrder) return ops;
  return [...groupBy(ops, (op) => op)].map(([op, { length }]) => (length > 1 ? `${op} (${length})` : op));
}

function makeRow(kernel) {
  const timed = "us" in kernel && totalTime > 0;
  const bar = timed ? make("div", "bar") : null;
  if (bar) bar.style.width = `${(100 * kernel.us) / longestTime}%`;
  const box = make("div", `box ${kernel.kind}`,
    make("div", "heading",
      make("span", "", `${kernel.number}. `, make("b", "", kernel.kind), ` ${kernel.loops}`,
        ...kernel.groups.map((group) => make("span", "faint", `, in a ${group}`))),
      timed ? make("span", "time", formatTime(kernel.us)) : null),
    bar,
    make("div", "ops", ...labelOps(kernel.ops).map((op) => make("span", "op", op))),
    make("details", "", make("summary", "", kernel.location || "details"),
      make("p", "", `reads ${kernel.reads.join(", ") || "nothing"}`),
      make("p", "", `writes ${kernel.writes.join(", ")}`),
      ...kernel.remarks.map(describeRemark)));
  const row = make("div", "row kernel", box,
    make("div", "boundaries", ...kernel.producers.map((from) => describeBoundary(kernel, kernels[from]))));
  row.id = `kernel-${kernel.number}`;
  return row;
}

function makeRepeatRow(repeat) {
  const { begin, end, period } = repeat;
  const button = make("button", "", "Show");
  button.onclick = () => reveal(kernels[begin]);
  const text = `Kernels ${begin} to ${end - 1}: the ${counted(period, "kernel")} above, ` +
    `${counted((end - begin) / period, "more time")} `;
  const time = totalTime ? make("span", "time", formatTime(timeOf(kernels.slice(begin, end)))) : null;
  return make("div", "row", make("div", "box repeat heading", make("span", "", text, button), time));
}

/** Sets `shownAs` of each kernel to the row that stands for it, or to null. */
function showRows() {
  const wanted = byId("search").value.trim().toLowerCase();
  for (const kernel of kernels)
    kernel.shownAs = kernel.searchable.includes(wanted) ? kernel.row : null;
  for (const repeat of !wanted && byId("fold").checked ? repeats : []) {
    const row = repeat.isOpen ? null : makeRepeatRow(repeat);
    for (const kernel of kernels.slice(repeat.begin, repeat.end)) kernel.shownAs = row ?? kernel.row;
  }
  const rows = document.createDocumentFragment();
  for (const row of new Set(kernels.map((kernel) => kernel.shownAs))) if (row) rows.append(row);
  byId("found").textContent = wanted ? counted(rows.childElementCount, "kernel") : "";
  byId("rows").replaceChildren(rows);
  drawEdges();
}

function reveal(kernel) {
  if (!kernel.shownAs) byId("search").value = "";
  for (const repeat of repeats)
    repeat.isOpen ||= repeat.begin <= kernel.number && kernel.number < repeat.end;
  document.querySelector(".chosen")?.classList.remove("chosen");
  kernel.row.classList.add("chosen");
  showRows();
}

// The edges.

/** One trunk for each row that is read, in the nearest lane that is free. */
function findTrunks() {
  const rows = [...byId("rows").children];
  const places = new Map(rows.map((row, place) => [row, place]));
  const trunks = rows.map((row, first) => ({ row, first, last: first, readers: new Set() }));
  for (const kernel of kernels)
    for (const number of kernel.producers) {
      const trunk = trunks[places.get(kernels[number].shownAs)];
      if (!trunk || !kernel.shownAs || kernel.shownAs === trunk.row) continue;
      trunk.readers.add(kernel.shownAs);
      trunk.last = Math.max(trunk.last, places.get(kernel.shownAs));
    }
  const used = trunks.filter((trunk) => trunk.readers.size);
  const lanes = [];
  for (const trunk of [...used].sort((a, b) => a.last - a.first - (b.last - b.first))) {
    const isFree = (lane) => !lane.subarray(trunk.first, trunk.last).includes(1);
    trunk.lane = lanes.findIndex(isFree);
    if (trunk.lane < 0) trunk.lane = lanes.push(new Uint8Array(rows.length)) - 1;
    lanes[trunk.lane].fill(1, trunk.first, trunk.last);
  }
  return { trunks: used, laneCount: lanes.length };
}

function drawEdges() {
  const svg = byId("edges");
  const shape = (tag, attributes) => {
    const element = document.createElementNS(svg.namespaceURI, tag);
    for (const entry of Object.entries(attributes)) element.setAttribute(...entry);
    return element;
  };
  const { trunks, laneCount } = findTrunks();
  const widestGutter = 180, stub = 16;
  const step = Math.min(11, widestGutter / Math.max(laneCount, 1));
  const edge = stub + step * laneCount;
  byId("rows").style.setProperty("--gutter", `${edge}px`);

  const drawn = trunks.map(({ row, readers, lane }) => {
    const x = edge - stub - step * lane;
    const start = row.offsetTop + row.firstChild.offsetHeight - 9;
    const group = shape("g", {});
    for (const reader of readers) {
      const y = reader.offsetTop + 13;
      group.append(
        shape("path", { d: `M${edge} ${start} H${x + 5} q-5 0 -5 5 V${y - 5} q0 5 5 5 H${edge - 6}` }),
        shape("path", { class: "head", d: `M${edge - 1} ${y} l-5 -2.5 v5 z` }));
    }
    return { group, rows: new Set([row, ...readers]) };
  });
  svg.replaceChildren(...drawn.map(({ group }) => group));
  byId("rows").onpointerover = ({ target }) => {
    for (const { group, rows } of drawn) group.classList.toggle("lit", rows.has(target.closest(".row")));
  };
}

// What stands above and below the graph.

/** The distinct kernels that take longest or, without a profile, run most often. */
function showOverview() {
  const mostRows = 8, mostOps = 6;
  const forms = [...groupBy(kernels, (kernel) => kernel.form).values()];
  document.title = byId("title").textContent = `postfuse: ${name}`;
  byId("totals").textContent = `${counted(kernels.length, "kernel")} in each call, of which ` +
    `${forms.length} distinct${once ? `; ${once} more run once, on constants` : ""}.` +
    (totalTime ? ` They take ${formatTime(totalTime).split(",")[0]}.` : " No profile gives their times.");
  if (kernels.length <= mostRows) return;

  forms.sort((a, b) => timeOf(b) - timeOf(a) || b.length - a.length);
  const rows = forms.slice(0, mostRows).map((alike) => {
    const ops = [...new Set(alike[0].ops)];
    return make("tr", "",
      totalTime ? make("td", "time", formatTime(timeOf(alike))) : null,
      make("td", "number", `${alike.length}x`),
      make("td", "number", linkTo(alike[0])),
      make("td", "", `${alike[0].kind} ${alike[0].loops}`),
      make("td", "faint", ops.slice(0, mostOps).join(", ") + (ops.length > mostOps ? ", ..." : "")));
  });
  byId("overview").append(
    make("h2", "", totalTime ? "Where the time goes" : "The commonest kernels"), make("table", "", ...rows));
}

function showUnplaced(unplaced) {
  if (!unplaced.length) return;
  byId("others").append(make("h2", "", "Other remarks"));
  for (const [title, alike] of groupBy(unplaced, (x) => x.name + (x.made ? "" : " declined"))) {
    const details = make("details", "", make("summary", "", `${title}: ${alike.length}`));
    for (const remark of alike) details.append(describeRemark(remark));
    byId("others").append(details);
  }
}

kernels.forEach((kernel, number) => {
  const form = JSON.stringify([kernel.kind, kernel.loops, kernel.ops, kernel.groups.length]);
  Object.assign(kernel, { number, form, remarks: [] });
});
showUnplaced(placeRemarks());
for (const kernel of kernels) {
  kernel.row = makeRow(kernel);
  kernel.searchable = kernel.row.textContent.toLowerCase();
}
const repeats = findRepeats();
showOverview();
showRows();
byId("search").oninput = byId("fold").onchange = showRows;
new ResizeObserver(drawEdges).observe(byId("rows"));
