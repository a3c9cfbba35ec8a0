"use strict";
// The cohort, and small helpers that the other parts share.
const byId = id => document.getElementById(id);
const {method, colours, columns, rows} = JSON.parse(byId("data").textContent);
const columnIndex = name => columns.findIndex(column => column.name === name);
const title = name => name.replaceAll("_", " ").replace(/ um$/, " µm").replace(/\b(fov|crae|crve|avr|b)\b/, word => word.toUpperCase());
const shown = value => typeof value === "number" ? String(Number(value.toPrecision(4))) : value ?? "";
const explained = column => [column.definition + ".", column.unit && `Unit: ${column.unit}.`, column.caveat].filter(Boolean).join(" ");
const counted = (count, one, many = one + "s") => `${count} ${count === 1 ? one : many}`;

// Strings only ever become text nodes, so a file's name is never read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS(byId("filters").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Each numeric column's spread. Outliers lie over three interquartile ranges beyond the quartiles.
const spreads = columns.map((column, index) => {
  const values = new Float64Array(rows.map(row => row.values[index]).filter(value => typeof value === "number")).sort();
  if (!values.length || /_[xy]_px$/.test(column.name)) return null;
  const quantile = share => {
    const place = share * (values.length - 1);
    return (values[Math.floor(place)] + values[Math.ceil(place)]) / 2;
  };
  const [lower, median, upper] = [0.25, 0.5, 0.75].map(quantile);
  const reach = Math.max(3 * (upper - lower), 0.02 * Math.abs(median));
  const isOutlier = value => values.length > 7 && value !== null && (value < lower - reach || value > upper + reach);
  return {values, low: values[0], high: values.at(-1), median, isOutlier};
});
