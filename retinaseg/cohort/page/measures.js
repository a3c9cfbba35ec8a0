// One eye's measures, each over its distribution in the cohort.
function makeMeasures(select) {
  const BINS = 24;

  function histogram(column, index) {
    const {values, low, high, median, isOutlier} = spreads[index];
    const share = value => high > low ? (value - low) / (high - low) : 0.5;
    const binOf = value => Math.min(BINS - 1, Math.floor(BINS * share(value)));
    const bins = Array.from({length: BINS}, () => []);
    for (const value of values) bins[binOf(value)].push(value);
    const most = Math.max(...bins.map(bin => bin.length));
    const bars = bins.map((bin, number) => {
      const name = `${title(column.name)} ${shown(bin[0])} to ${shown(bin.at(-1))}`;
      return element("button", {
        className: bin.some(isOutlier) ? "outlier" : "",
        disabled: !bin.length,
        title: bin.length ? `${name}: ${counted(bin.length, "photograph")}` : "",
        // One photograph in thousands must still show.
        style: `--height: ${bin.length ? Math.max(20, 100 * bin.length / most) : 0}%`,
        onclick: () => select({name, holds: row => row.values[index] !== null && binOf(row.values[index]) === number}),
      });
    });
    const mark = element("span", {className: "mark"});
    const line = element("span", {className: "median", style: `left: ${100 * share(median)}%`});
    const parts = [element("div", {className: "bars"}, ...bars, line, mark), element("div", {className: "range"}, ...[low, high].map(end => element("span", {}, shown(end))))];
    return {parts, place(value) {
      mark.hidden = value === null;
      mark.style.left = `${100 * share(value)}%`;
    }};
  }

  const figures = columns.map((column, index) => {
    const output = element("output"), spread = spreads[index];
    const chart = spread?.values.length > 1 ? histogram(column, index) : null;
    const about = element("details", {}, element("summary", {}, element("span", {}, title(column.name)), output),
      element("p", {className: "small"}, explained(column), spread ? ` Median here: ${shown(spread.median)}.` : ""));
    byId("measures").append(element("figure", {}, about, ...chart?.parts ?? []));
    return value => {
      output.textContent = value === null ? "–" : shown(value);
      output.className = spread?.isOutlier(value) ? "outlier" : "";
      chart?.place(value);
    };
  });

  return row => {
    figures.forEach((show, index) => show(row?.values[index] ?? null));
    byId("notes").textContent = !row ? "" : row.status === "ok" ? row.notes : `${row.status}: ${row.notes}`;
    const given = Object.entries(row?.given ?? {}).filter(([name]) => name.toLowerCase() !== "image");
    byId("given").replaceChildren(...given.flatMap(([name, cell]) => [element("dt", {}, name), element("dd", {}, cell)]));
  };
}
