// Accept, exclude and notes: kept in the browser, and downloaded as review.csv.
const decisions = (() => {
  const key = row => `retinaseg ${location.pathname} ${row.pixels} ${row.image}`;
  const changed = new Map();
  let isKept = true;
  try {
    const keys = new Set(Object.keys(localStorage));
    for (const row of rows.filter(row => keys.has(key(row)))) {
      const {review, base} = JSON.parse(localStorage.getItem(key(row)));
      // A review.csv that was merged since then goes first.
      if (String(base) === String(row.review)) changed.set(row, review);
    }
  } catch {
    isKept = false;
  }

  const of = row => changed.get(row) ?? row.review;

  function set(row, review) {
    changed.set(row, review);
    try {
      localStorage.setItem(key(row), JSON.stringify({review, base: row.review}));
    } catch {
      isKept = false;
    }
  }

  function progress() {
    const count = decision => rows.filter(row => of(row)[0] === decision).length;
    return `${count("accept")} accepted, ${count("exclude")} excluded` + (isKept ? "" : ". This browser cannot keep them: download them before you close it");
  }

  function download() {
    const asText = note => /^[=+\-@]/.test(note.normalize("NFKC").trim()) ? `'${note}` : note;
    const lines = rows.filter(row => changed.has(row) || row.review.some(Boolean)).map(row => [row.cell, of(row)[0], asText(of(row)[1])]);
    const body = lines.map(cells => cells.map(cell => `"${cell.replaceAll('"', '""')}"`).join(",") + "\r\n").join("");
    const mark = /[^\0-\x7f]/.test(body) ? "\ufeff" : "";
    const file = new Blob([mark, "image,review_decision,review_note\r\n", body], {type: "text/csv"});
    element("a", {href: URL.createObjectURL(file), download: "review.csv"}).click();
  }

  return {of, set, progress, download};
})();
