// The photograph under its layers, with zoom and pan.
function makeViewer() {
  const MOST_ZOOM = 16;
  const main = document.querySelector("main"), stage = byId("stage"), picture = byId("picture");
  const rgb = name => `rgb(${colours[name]})`;
  const layers = {
    vessels: {label: "Vessels", keys: ["vessel"], isOn: !rows.some(row => row.drawing.is_named)},
    named: {label: "Arteries, veins", keys: ["artery", "vein"], isOn: true},
    disc: {label: "Disc", keys: ["landmark"], isOn: true},
    fovea: {label: "Fovea", keys: [], isOn: true},
    zones: {label: "Zones B, C", keys: [], isOn: false},
    calibres: {label: "CRAE, CRVE", keys: [], isOn: false},
  };
  let current, zoom = 1, shift = [0, 0], dragged = 0;

  // The layers' picture holds arteries in red, all vessels in green and veins in blue.
  ["artery", "vessel", "vein"].forEach((name, channel) => {
    const matrix = [...colours[name].map(level => `0 0 0 0 ${level / 255}`), [0, 1, 2, 3, 4].map(each => +(each === channel)).join(" ")];
    byId("filters").append(svgElement("filter", {id: `as-${name}`, "color-interpolation-filters": "sRGB"}, svgElement("feColorMatrix", {values: matrix.join(" ")})));
  });

  function shapes({size, disc, outline, fovea, calibres = {}}) {
    const group = (layer, stroke, ...parts) => svgElement("g", {"data-layer": layer, stroke}, ...parts);
    const circle = ([cx, cy], r, more) => svgElement("circle", {cx, cy, r, ...more});
    const points = flat => flat.flatMap((x, index) => index % 2 ? [] : [[x, flat[index + 1]]]);
    const groups = [];
    if (fovea) groups.push(group("fovea", rgb("landmark"), svgElement("path", {d: `M${fovea}m-14 0h28m-14 -14v28`})));
    if (disc) {
      groups.push(group("disc", rgb("landmark"), svgElement("polygon", {points: outline})));
      groups.push(group("zones", "yellow", ...[1, 1.5, 2.5].map(diameters => circle(disc, diameters * disc[2], {"stroke-dasharray": "6 5"}))));
    }
    for (const [kind, flat] of Object.entries(calibres)) {
      groups.push(group("calibres", "black", ...points(flat).map(point => circle(point, 6, {style: `fill: ${rgb(kind)}`}))));
    }
    return svgElement("svg", {viewBox: `-0.5 -0.5 ${size.join(" ")}`}, ...groups);
  }

  function loaded(src) {
    return new Promise(resolve => {
      const image = element("img", {alt: "", onload: () => resolve(image), onerror: () => resolve(null), src});
    });
  }

  async function show(row, next) {
    if (row && row === current) return;
    current = row;
    byId("name").textContent = row?.image ?? "";
    picture.replaceChildren();
    byId("message").textContent = !row ? "No photograph matches." : row.pictures.length ? "Loading…" : `No picture. ${row.notes}`;
    if (!row?.pictures.length) return;
    const [photograph, mask] = await Promise.all(row.pictures.map(loaded));
    if (row !== current) return;
    const missing = row.pictures.filter((_, index) => ![photograph, mask][index]).map(unescapedPath);
    byId("message").textContent = missing.length ? `Missing: ${missing.join(", ")}. Keep the folder report/ beside this page.` : "";
    if (!photograph) return;
    const tinted = (layer, name) => {
      const copy = mask.cloneNode();
      copy.dataset.layer = layer;
      copy.style.filter = `url(#as-${name})`;
      return copy;
    };
    const named = mask && row.drawing.is_named ? [tinted("named", "vein"), tinted("named", "artery")] : [];
    const unnamed = mask && !row.drawing.is_named ? [tinted("named", "vessel")] : [];
    picture.replaceChildren(photograph, ...mask ? [tinted("vessels", "vessel")] : [], ...named, ...unnamed, ...row.drawing.size ? [shapes(row.drawing)] : []);
    showLayers();
    next?.pictures.forEach(loaded);
  }

  const unescapedPath = path => new TextDecoder().decode(Uint8Array.from(path.match(/%..|./g), part => part[1] ? parseInt(part.slice(1), 16) : part.charCodeAt(0)));

  function showLayers() {
    for (const part of picture.querySelectorAll("[data-layer]")) part.style.display = layers[part.dataset.layer].isOn ? "" : "none";
    for (const layer of Object.values(layers)) layer.button.setAttribute("aria-pressed", layer.isOn);
  }

  // `about` is the point of the stage that stays in place.
  function zoomBy(factor, about = [stage.clientWidth / 2, stage.clientHeight / 2], by = [0, 0]) {
    const change = Math.max(1, Math.min(MOST_ZOOM, zoom * factor)) / zoom;
    zoom *= change;
    const sides = [stage.clientWidth, stage.clientHeight];
    shift = shift.map((old, axis) => Math.min(0, Math.max(sides[axis] * (1 - zoom), about[axis] + (old - about[axis]) * change + by[axis])));
    picture.style.transform = `translate(${shift[0]}px, ${shift[1]}px) scale(${zoom})`;
  }

  function setFull(isFull) {
    main.classList.toggle("full", isFull);
    byId("full").setAttribute("aria-pressed", isFull);
    zoomBy(0);
  }

  Object.values(layers).forEach((layer, index) => {
    const swatches = layer.keys.map(name => element("span", {className: "swatch", title: name, style: `background: ${rgb(name)}`}));
    layer.button = element("button", {onclick() {
      layer.isOn = !layer.isOn;
      showLayers();
    }}, ...swatches, layer.label, " ", element("kbd", {}, index + 1));
    byId("opacity").before(layer.button);
  });
  byId("opacity").oninput = () => picture.style.setProperty("--opacity", byId("opacity").value);
  byId("opacity").oninput();
  byId("full").onclick = () => setFull(!main.classList.contains("full"));
  stage.addEventListener("wheel", event => {
    event.preventDefault();
    const {left, top} = stage.getBoundingClientRect();
    zoomBy(Math.exp(-Math.max(-100, Math.min(100, event.deltaY * (event.deltaMode ? 30 : 1))) / 400), [event.clientX - left, event.clientY - top]);
  }, {passive: false});
  let last;
  stage.onpointerdown = event => {
    stage.setPointerCapture(event.pointerId);
    [last, dragged] = [event, 0];
  };
  stage.onpointermove = event => {
    if (!stage.hasPointerCapture(event.pointerId)) return;
    const by = [event.clientX - last.clientX, event.clientY - last.clientY];
    [last, dragged] = [event, dragged + Math.hypot(...by)];
    zoomBy(1, undefined, by);
  };
  stage.onclick = () => dragged < 4 && !main.classList.contains("full") && setFull(true);
  showLayers();
  return {show, zoomBy, setFull, buttons: Object.values(layers).map(layer => layer.button)};
}
