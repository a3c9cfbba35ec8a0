// The opening lines, the review's controls and the keyboard.
const viewer = makeViewer(), showMeasures = makeMeasures(selection => list.select(selection));
const list = makeList((row, next) => {
  viewer.show(row, next);
  showMeasures(row);
  showReview(row);
});

function showReview(row) {
  const [decision, note] = row ? decisions.of(row) : ["", ""];
  for (const id of ["accept", "exclude", "undecide", "note"]) byId(id).disabled = !row;
  for (const id of ["accept", "exclude"]) byId(id).setAttribute("aria-pressed", decision === id);
  byId("note").value = note;
  byId("progress").textContent = decisions.progress();
}

function review(decision = decisions.of(list.chosen())[0]) {
  decisions.set(list.chosen(), [decision, byId("note").value]);
  showReview(list.chosen());
  list.draw();
}

function whatNeedsAttention() {
  const valueOf = name => {
    const index = columnIndex(name);
    return row => row.values[index] ?? null;
  };
  const [usable, discX, diameter] = ["usable", "disc_x_px", "fov_diameter_px"].map(valueOf);
  const sizes = spreads[columnIndex("fov_diameter_px")], usualSize = sizes?.values[sizes.values.length >> 1];
  const copies = new Map();
  for (const row of rows) copies.set(row.pixels, (copies.get(row.pixels) ?? 0) + 1);
  return {
    "rejected": row => row.status === "rejected",
    "failed": row => row.status === "failed",
    "unusable": row => usable(row) === "no",
    "with no disc": row => diameter(row) !== null && discX(row) === null,
    "duplicates": row => row.pixels !== "" && copies.get(row.pixels) > 1,
    [`at other resolutions than ${Math.round(usualSize)} px`]: row => diameter(row) !== null && Math.abs(Math.log(diameter(row) / usualSize)) > 0.15,
    "with outliers": row => spreads.some((spread, index) => !/_px$/.test(columns[index].name) && spread?.isOutlier(row.values[index])),
  };
}

for (const [words, holds] of Object.entries(whatNeedsAttention())) {
  const name = `${rows.filter(holds).length} ${words}`;
  if (rows.some(holds)) byId("attention").append(element("button", {onclick: () => list.select({name, holds})}, name));
}
byId("summary").textContent = `${counted(rows.length, "image")}, ${rows.filter(row => row.status === "ok").length} segmented.`
  + (byId("attention").children.length ? " To look at:" : "");
byId("method").textContent = Object.entries(method).map(([key, value]) => `${title(key)}: ${value}`).join(" · ");
byId("accept").onclick = () => review("accept");
byId("exclude").onclick = () => review("exclude");
byId("undecide").onclick = () => review("");
byId("note").oninput = () => review();
byId("download").onclick = decisions.download;
byId("wide").onclick = () => byId("wide").setAttribute("aria-pressed", document.querySelector("main").classList.toggle("wide"));

const ANYWHERE = {ArrowDown: () => list.step(1), ArrowUp: () => list.step(-1), PageDown: () => list.step(20), PageUp: () => list.step(-20)};
const KEYS = {
  ...Object.fromEntries(Object.entries({a: "accept", x: "exclude", u: "undecide", f: "full"}).map(([key, id]) => [key, () => byId(id).click()])),
  ...Object.fromEntries(viewer.buttons.map((button, index) => [index + 1, () => button.click()])),
  "n": () => byId("note").focus(),
  "/": () => byId("search").focus(),
  "+": () => viewer.zoomBy(1.5),
  "=": () => viewer.zoomBy(1.5),
  "-": () => viewer.zoomBy(1 / 1.5),
  "0": () => viewer.zoomBy(0),
  "home": () => list.step(-rows.length),
  "end": () => list.step(rows.length),
  "escape": () => viewer.setFull(false),
};
addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const isTyping = event.target.matches("#search, #note");
  const leave = ["Enter", "Escape"].includes(event.key) ? () => event.target.blur() : null;
  const action = ANYWHERE[event.key] ?? (isTyping ? leave : KEYS[event.key.toLowerCase()]);
  if (!action) return;
  event.preventDefault();
  action();
});
list.sort();
