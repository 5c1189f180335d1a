// The process map. process_map.py writes its data, and map_grid.py explains its blocks.

const PLOT = { left: 90, top: 14, width: 620, height: 420 }; // within the viewBox of the SVG
const RASTER_SCALE = 1.5; // canvas pixels per SVG unit
const NEAR_DISTANCE = 0.1; // of each slider's range: a marker within it is drawn at full size
const OUTSIDE_COLOUR = [228, 228, 228];
const WHITE = [255, 255, 255], GREY = [90, 90, 90], BLACK = [20, 20, 20], RED = [230, 70, 20];

/** `line` gives the colour of a boundary's pixel, and `fill` that of a pixel inside it, or null. */
const BOUNDARY_STYLES = {
  window: {
    line: () => BLACK,
    fill: (x, y) => ((x + y) % 16 === 0 ? BLACK : (x + y) % 16 === 1 ? WHITE : null),
  },
  extrapolated: { fill: (x, y) => (x % 15 < 2 && y % 15 < 3 ? (y % 15 < 2 ? GREY : WHITE) : null) },
  keyhole_number: { line: () => RED },
  lack_of_fusion: { line: (x, y) => ((Math.floor(x / 9) + Math.floor(y / 9)) % 2 ? RED : null) },
};

const MARKER_PATHS = {
  print: "M-6,0a6,6 0 1,0 12,0a6,6 0 1,0 -12,0",
  suspect: "M-7,0a7,7 0 1,0 14,0a7,7 0 1,0 -14,0",
  failed: "M0,-3 4,-7 7,-4 3,0 7,4 4,7 0,3 -4,7 -7,4 -3,0 -7,-4 -4,-7Z",
  pending: "M-5.5,-5.5h11v11h-11Z",
  next: "M0,-11 11,0 0,11 -11,0Z",
  optimum: "M0,-13 3.4,-4.6 12.4,-4 5.5,1.8 7.6,10.5 0,5.7 -7.6,10.5 -5.5,1.8 -12.4,-4 -3.4,-4.6Z",
};

/** Returns the fractional index of `value` among the ascending `nodes`, within their range. */
function locateValue(nodes, value) {
  let index = 0;
  while (index < nodes.length - 2 && value >= nodes[index + 1]) index++;
  return index + clamp((value - nodes[index]) / (nodes[index + 1] - nodes[index]), 0, 1);
}

function findBand(scale, position) {
  return Math.min(Math.floor(position), scale.colours.length - 1);
}

function formatCoordinate(variable, coordinate) {
  return variable.labels ? variable.labels[coordinate] : formatNumber(coordinate, 6);
}

/** Returns the position of `coordinate` along the variable's axis, from 0 to 1. */
function getFraction(variable, coordinate) {
  if (variable.labels) return (coordinate + 0.5) / variable.labels.length;
  const transform = variable.scale === "log" ? Math.log : (value) => value;
  const [low, high] = variable.range.map(transform);
  return (transform(coordinate) - low) / (high - low);
}

/** Returns the fractional node index of each of `pixelCount` pixels. Labels are not interpolated. */
function locatePixels(variable, nodes, pixelCount) {
  const fractions = nodes.map((node) => getFraction(variable, node));
  return Float32Array.from({ length: pixelCount }, (_, pixel) => {
    const position = locateValue(fractions, (pixel + 0.5) / pixelCount);
    return variable.labels ? Math.round(position) : position;
  });
}

/** Interpolates `grid`, [y node][x node], at the pixels. A pixel nearest to NaN nodes is NaN. */
function interpolateGrid(grid, xPositions, yPositions) {
  const pixels = new Float32Array(xPositions.length * yPositions.length);
  yPositions.forEach((y, row) => {
    const j = Math.min(Math.floor(y), grid.length - 2), v = y - j;
    for (let column = 0; column < xPositions.length; column++) {
      const i = Math.min(Math.floor(xPositions[column]), grid[0].length - 2), u = xPositions[column] - i;
      let sum = 0, total = 0;
      for (let corner = 0; corner < 4; corner++) {
        const value = grid[j + (corner >> 1)][i + (corner & 1)];
        const weight = (corner & 1 ? u : 1 - u) * (corner >> 1 ? v : 1 - v);
        if (!Number.isNaN(value)) {
          sum += weight * value;
          total += weight;
        }
      }
      pixels[row * xPositions.length + column] = total >= 0.5 ? sum / total : NaN;
    }
  });
  return pixels;
}

function createMarker(kind, attributes = {}, ...children) {
  return createSvg("g", { ...attributes, class: `marker ${kind} ${attributes.class ?? ""}` },
    createSvg("path", { d: MARKER_PATHS[kind], class: "halo" }),
    createSvg("path", { d: MARKER_PATHS[kind], class: "face" }), ...children);
}

class ProcessMap {
  constructor(root, data) {
    Object.assign(this, data, { root });
    let offset = 0;
    this.blocks = data.blocks.map((nodes) => {
      const strides = nodes.map((_, i) => nodes.slice(i + 1).reduce((size, list) => size * list.length, 1));
      const block = { nodes, strides, offset };
      offset += strides[0] * nodes[0].length;
      return block;
    });
    this.variables.forEach((variable, index) => {
      const nodes = data.blocks.flatMap((block) => block[index]);
      variable.range = [Math.min(...nodes), Math.max(...nodes)];
      variable.stops = data.blocks[0][index];
    });
    this.axes = [0, 1];
    this.coordinates = this.variables.map((variable) => variable.anchor);
    this.connectControls();
    this.drawKey();
    this.drawSliders();
    this.draw();
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  get layer() {
    return this.layers[this.find("[name=layer]").selectedIndex];
  }

  connectControls() {
    const selects = [this.find("[name=x]"), this.find("[name=y]")];
    selects.forEach((select, axis) => {
      fillSelect(select, this.variables.map((variable) => variable.title), this.axes[axis]);
      select.addEventListener("change", () => {
        if (select.selectedIndex === this.axes[1 - axis]) selects[1 - axis].selectedIndex = this.axes[axis];
        this.axes = selects.map((each) => each.selectedIndex);
        if (!this.findPlane()) this.coordinates = this.variables.map((variable) => variable.anchor);
        this.drawSliders();
        this.draw();
      });
    });
    fillSelect(this.find("[name=layer]"), this.layers.map((layer) => layer.title), this.initialLayer);
    this.find("[name=layer]").addEventListener("change", () => this.draw());
    this.find("[name=reset]").hidden = this.variables.length === 2;
    this.find("[name=reset]").addEventListener("click", () => {
      this.coordinates = this.variables.map((variable) => variable.anchor);
      this.drawSliders();
      this.draw();
    });
    for (const type of ["pointermove", "pointerdown"]) {
      this.find(".plot svg").addEventListener(type, (event) => {
        const box = this.find("canvas").getBoundingClientRect();
        this.drawReadout([(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height]);
      });
    }
    this.find(".plot svg").addEventListener("pointerleave", () => this.drawReadout());
  }

  /** Returns the finest slice along the axes that has the sliders' values, or null. */
  findPlane() {
    let finest = null;
    for (const block of this.blocks) {
      const indices = block.nodes.map((nodes, i) => (this.axes.includes(i) ? 0 : nodes.indexOf(this.coordinates[i])));
      const nodes = this.axes.map((axis) => block.nodes[axis]);
      const size = (nodes[0].length - 1) * (nodes[1].length - 1);
      if (!indices.includes(-1) && size > (finest?.size ?? 0)) {
        const start = indices.reduce((sum, index, i) => sum + index * block.strides[i], block.offset);
        const [xStride, yStride] = this.axes.map((axis) => block.strides[axis]);
        finest = { nodes, size, getIndex: (i, j) => start + i * xStride + j * yStride };
      }
    }
    return finest;
  }

  drawSliders() {
    // A variable with one stop is only in the planes through the anchor, where no slider can move.
    const isLocked = this.axes.some((axis) => this.variables[axis].stops.length === 1);
    const sliders = this.variables.map((variable, index) => {
      const { name, stops } = variable;
      const control = variable.labels
        ? createHtml("select", { name })
        : createHtml("input", { name, type: "range", min: 0, max: stops.length - 1 });
      if (variable.labels) fillSelect(control, stops.map((stop) => variable.labels[stop]), 0);
      control.value = stops.indexOf(this.coordinates[index]);
      control.disabled = isLocked || stops.length === 1;
      const output = createHtml("output");
      const showValue = () => {
        output.value = variable.labels ? "" : formatCoordinate(variable, this.coordinates[index]);
        control.ariaValueText = output.value;
      };
      for (const type of ["input", "change"]) {
        control.addEventListener(type, () => {
          if (this.coordinates[index] === stops[control.value]) return;
          this.coordinates[index] = stops[control.value];
          showValue();
          this.draw();
        });
      }
      showValue();
      return createHtml("label", {}, createHtml("span", {}, variable.title, output), control);
    });
    this.find(".sliders").replaceChildren(...sliders.filter((_, index) => !this.axes.includes(index)));
  }

  draw() {
    this.plane = this.findPlane();
    this.drawSurface();
    this.find(".plot svg").replaceChildren(...this.createAxes(), ...this.createMarkers(),
      createSvg("circle", { class: "cursor", r: 3 }));
    drawColourBar(this.find(".colour-bar"), this.layer.scale);
    this.find(".resolution").textContent = this.plane.nodes.map((nodes) => nodes.length).join(" × ");
    this.drawReadout();
  }

  drawSurface() {
    const canvas = this.find("canvas");
    const width = (canvas.width = PLOT.width * RASTER_SCALE), height = (canvas.height = PLOT.height * RASTER_SCALE);
    const [xNodes, yNodes] = this.plane.nodes;
    const xPositions = locatePixels(this.variables[this.axes[0]], xNodes, width);
    const yPositions = locatePixels(this.variables[this.axes[1]], yNodes, height).reverse();
    const rasterize = (values, transform = (value) => value) => interpolateGrid(
      yNodes.map((_, j) => xNodes.map((_, i) => transform(values[this.plane.getIndex(i, j)]))),
      xPositions, yPositions);
    const image = new ImageData(width, height);
    const setPixel = (pixel, colour) => {
      if (!colour) return;
      for (let channel = 0; channel < 3; channel++) image.data[4 * pixel + channel] = colour[channel];
      image.data[4 * pixel + 3] = 255;
    };
    const { scale, values } = this.layer, colours = scale.colours.map(parseColour);
    rasterize(values, (value) => locateValue(scale.levels, value)).forEach((position, pixel) =>
      setPixel(pixel, colours[findBand(scale, position)] ?? OUTSIDE_COLOUR));
    for (const boundary of this.boundaries) {
      const { line, fill } = BOUNDARY_STYLES[boundary.kind], margins = rasterize(boundary.margins);
      for (let y = 0, pixel = 0; y < height; y++) {
        for (let x = 0; x < width; x++, pixel++) {
          if (!(margins[pixel] >= 0)) continue;
          const isEdge = (x >= 3 && margins[pixel - 3] < 0) || (x < width - 3 && margins[pixel + 3] < 0) ||
            (y >= 3 && margins[pixel - 3 * width] < 0) || (y < height - 3 && margins[pixel + 3 * width] < 0);
          setPixel(pixel, isEdge && line ? line(x, y) : fill?.(x, y));
        }
      }
    }
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  /** Returns the SVG position of the coordinates `x` and `y`. */
  project(x, y) {
    const [horizontal, vertical] = this.axes.map((axis) => this.variables[axis]);
    return [PLOT.left + PLOT.width * getFraction(horizontal, x), PLOT.top + PLOT.height * (1 - getFraction(vertical, y))];
  }

  createAxes() {
    const [horizontal, vertical] = this.axes.map((axis) => this.variables[axis]);
    const bottom = PLOT.top + PLOT.height;
    const xTicks = horizontal.ticks.flatMap((tick) => {
      const [x] = this.project(tick, vertical.anchor);
      return [createSvg("path", { d: `M${x},${bottom}v5` }),
        createSvg("text", { x, y: bottom + 20 }, formatCoordinate(horizontal, tick))];
    });
    const yTicks = vertical.ticks.flatMap((tick) => {
      const [, y] = this.project(horizontal.anchor, tick);
      return [createSvg("path", { d: `M${PLOT.left},${y}h-5` }),
        createSvg("text", { x: PLOT.left - 12, y: y + 4, class: "end" }, formatCoordinate(vertical, tick))];
    });
    return [
      createSvg("g", { class: "axis x" }, ...xTicks,
        createSvg("text", { class: "title", x: PLOT.left + PLOT.width / 2, y: bottom + 42 }, horizontal.title)),
      createSvg("g", { class: "axis y" }, ...yTicks,
        createSvg("text", { class: "title", transform: `translate(14,${PLOT.top + PLOT.height / 2}) rotate(-90)` }, vertical.title)),
    ];
  }

  isNear(coordinates) {
    return this.variables.every((variable, i) => this.axes.includes(i) || (coordinates[i] !== null &&
      Math.abs(getFraction(variable, coordinates[i]) - getFraction(variable, this.coordinates[i])) <=
        (variable.labels ? 0 : NEAR_DISTANCE)));
  }

  createMarkers() {
    const { scale, output } = this.layer;
    return this.markers.flatMap((group) => group.coordinates.flatMap((coordinates, index) => {
      const isInside = this.axes.every((axis) => coordinates[axis] !== null &&
        Math.abs(getFraction(this.variables[axis], coordinates[axis]) - 0.5) <= 0.5 + 1e-9);
      if (!isInside) return [];
      const number = group.numbers[index], isNear = this.isNear(coordinates);
      const measured = output === null ? null : group.measurements?.[index][output] ?? null;
      const lines = [
        group.title + (number ? ` ${group.measurements ? "on line " : ""}${number}` : ""),
        ...this.variables.map((variable, i) => `${variable.title}: ${formatCoordinate(variable, coordinates[i]) ?? "–"}`),
        ...(measured === null ? [] : [`${this.layer.title}: ${formatNumber(measured, 6)}`]),
      ];
      const position = this.project(...this.axes.map((axis) => coordinates[axis]));
      const marker = createMarker(group.kind,
        { class: isNear ? "near" : "far", transform: `translate(${position}) scale(${isNear ? 1 : 0.65})` },
        createSvg("title", {}, lines.join("\n")));
      if (group.kind === "next") marker.append(createSvg("text", { y: 4 }, number));
      if (measured !== null && group.kind !== "failed") {
        marker.querySelector(".face").style.fill = scale.colours[findBand(scale, locateValue(scale.levels, measured))];
      }
      return [marker];
    }));
  }

  drawKey() {
    const createItem = (symbol, title) => createHtml("li", {}, symbol, title);
    const hasGaps = this.layers.some((layer) => layer.values.some(Number.isNaN));
    this.find(".key").replaceChildren(
      ...this.markers.map(({ kind, title }) =>
        createItem(createSvg("svg", { viewBox: "-14 -14 28 28" }, createMarker(kind)), title)),
      ...this.boundaries.map(({ kind, title }) => createItem(createHtml("i", { class: kind }), title)),
      ...(hasGaps ? [createItem(createHtml("i", { class: "outside" }), "outside the search domain, or no prediction")] : []));
  }

  /** Lists the prediction at the node nearest to `fractions` of the axes, or else to the anchor. */
  drawReadout(fractions) {
    const indices = this.axes.map((axis, k) => {
      const variable = this.variables[axis];
      const positions = this.plane.nodes[k].map((node) => getFraction(variable, node));
      return Math.round(locateValue(positions, fractions?.[k] ?? getFraction(variable, variable.anchor)));
    });
    const nodes = indices.map((index, k) => this.plane.nodes[k][index]), setting = this.plane.getIndex(...indices);
    const createRow = (name, title, value, interval = "") => createHtml("div", { "data-name": name },
      createHtml("dt", {}, title), createHtml("dd", {}, createHtml("b", {}, value), interval));
    this.find(".readout").replaceChildren(
      ...this.axes.map((axis, k) => {
        const variable = this.variables[axis];
        return createRow(variable.name, variable.title, formatCoordinate(variable, nodes[k]));
      }),
      ...this.readouts.map(({ name, title, values, lo, hi }) => createRow(name, title, formatNumber(values[setting]),
        lo?.[setting] < hi?.[setting] ? ` (${formatNumber(lo[setting])} to ${formatNumber(hi[setting])})` : "")));
    const [cx, cy] = this.project(...nodes);
    fillElement(this.find(".cursor"), { cx, cy }, []);
  }
}

async function startProcessMap(root) {
  const data = readData(root);
  for (const item of [...data.readouts, ...data.layers, ...data.boundaries]) {
    for (const key of ["values", "lo", "hi", "margins"]) {
      if (item[key]) item[key] = await decodeArray(item[key]);
    }
  }
  for (const layer of data.layers) layer.values ??= data.readouts.find(({ name }) => name === layer.name).values;
  new ProcessMap(root, data);
  root.dataset.ready = "";
}

await startProcessMap(document.getElementById("process-map"));
