// The table. Only the rows in sight are in the document, however many there are.
function makeList(onChoose) {
  const ROW_HEIGHT = 24, SPARE_ROWS = 6;
  const scroller = byId("scroller"), [head, body] = scroller.firstChild.children;
  const collator = new Intl.Collator(undefined, {numeric: true});
  const folded = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  // A name must not find its duplicate.
  const ownNotes = row => row.notes.replace(/identical to [^;]*/, "identical");
  const searchable = new Map(rows.map(row => [row, folded([row.image, row.status, ownNotes(row), ...Object.values(row.given)].join("\n"))]));
  const fields = [
    {name: "image", of: row => row.image},
    {name: "review", of: row => decisions.of(row)[0] || (row.status === "ok" ? null : row.status)},
    ...columns.map((column, index) => ({...column, help: explained(column), spread: spreads[index], of: row => row.values[index]})),
  ];
  let sortBy = fields.find(field => field.name === "quality_score") ?? fields[0], direction = 1;
  let sorted = [], visible = [], chosen, selection = null, drawn;

  const headings = fields.map(field => element("th", {}, element("button", {
    title: field.help ?? "",
    onclick() {
      direction = sortBy === field ? -direction : 1;
      sortBy = field;
      sort();
    },
  }, title(field.name))));
  head.append(element("tr", {}, ...headings));

  function sort() {
    const compare = ([a], [b]) => a === null || b === null ? (a === null) - (b === null) : direction * (typeof a === "number" ? a - b : collator.compare(a, b));
    sorted = rows.map(row => [sortBy.of(row), row]).sort(compare).map(([, row]) => row);
    fields.forEach((field, index) => headings[index].setAttribute("aria-sort", field !== sortBy ? "none" : direction > 0 ? "ascending" : "descending"));
    chosen = undefined;
    filter();
  }

  function filter() {
    const wanted = folded(byId("search").value.trim());
    const holdsWanted = row => searchable.get(row).includes(wanted) || folded(decisions.of(row).join("\n")).includes(wanted);
    visible = sorted.filter(row => (!selection || selection.holds(row)) && holdsWanted(row));
    Object.assign(byId("selection"), {hidden: !selection, textContent: `${selection?.name} ✕`});
    choose(visible.includes(chosen) ? chosen : visible[0]);
  }

  function choose(row) {
    chosen = row;
    const place = visible.indexOf(row), top = place * ROW_HEIGHT;
    byId("position").textContent = `${place + 1} of ${visible.length}`;
    draw();
    const room = scroller.clientHeight - head.offsetHeight - ROW_HEIGHT;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top - room));
    draw();
    onChoose(row, visible[place + 1]);
  }

  function inSight() {
    const count = Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const start = Math.max(0, Math.min(Math.floor(scroller.scrollTop / ROW_HEIGHT) - SPARE_ROWS, visible.length - count));
    return [start, Math.min(start + count, visible.length)];
  }

  // Rows that are replaced lose a click or a text selection in progress.
  function follow() {
    if (String(inSight()) !== String(drawn)) draw();
  }

  function draw() {
    const [start] = drawn = inSight(), slice = visible.slice(...drawn);
    const gap = size => element("tr", {ariaHidden: "true", style: `height: ${size * ROW_HEIGHT}px`});
    const cell = (field, value) => element("td", {className: field.spread?.isOutlier(value) ? "outlier" : ""}, shown(value));
    const line = row => element("tr", {className: `${row === chosen ? "chosen" : ""} ${decisions.of(row)[0]}`, title: row.image, onclick: () => choose(row)},
      ...fields.map(field => cell(field, field.of(row))));
    body.replaceChildren(gap(start), ...slice.map(line), gap(visible.length - start - slice.length));
  }

  function select(chosenSelection) {
    selection = chosenSelection;
    filter();
  }

  function step(by) {
    choose(visible[Math.max(0, Math.min(visible.length - 1, visible.indexOf(chosen) + by))]);
  }

  scroller.onscroll = follow;
  addEventListener("resize", follow);
  byId("search").oninput = filter;
  byId("selection").onclick = () => select(null);
  return {sort, select, step, draw, chosen: () => chosen};
}
