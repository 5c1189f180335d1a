// What the process map and the part view share. User text enters the page only as text nodes.

const ARRAY_TYPES = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float32: Float32Array };

/** Returns the typed array that encode_array in encoding.py wrote. */
async function decodeArray({ type, data }) {
  const text = atob(data);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new ARRAY_TYPES[type](await new Response(stream).arrayBuffer());
}

function readData(root) {
  return JSON.parse(root.querySelector("script[type='application/json']").textContent);
}

function fillElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function createHtml(tag, attributes = {}, ...children) {
  return fillElement(document.createElement(tag), attributes, children);
}

function createSvg(tag, attributes = {}, ...children) {
  return fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fillSelect(select, titles, selectedIndex) {
  select.replaceChildren(...titles.map((title, index) => new Option(title, index)));
  select.selectedIndex = selectedIndex;
}

function formatNumber(value, digitCount = 4) {
  return Number.isFinite(value) ? String(Number(value.toPrecision(digitCount))) : "–";
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** Returns "#rrggbb" as [red, green, blue]. */
function parseColour(colour) {
  return [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
}

/** Draws the bands of `scale` into the element `bar`, with equal widths. */
function drawColourBar(bar, scale) {
  bar.replaceChildren(
    createHtml("div", { class: "bands" },
      ...scale.colours.map((colour) => createHtml("span", { style: `background: ${colour}` }))),
    createHtml("div", { class: "levels" },
      ...scale.labels.map((label) => createHtml("span", {}, label))));
}
