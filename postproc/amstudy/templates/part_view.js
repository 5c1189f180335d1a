// The analysed part, up to a layer, beside that layer from above. analysis.py writes the data.

const CANVAS_SIZE = 720; // pixels
const NO_WELD_BAND = 254, NO_OBJECT_BAND = 255;
const NO_WELD_COLOUR = "#a8a8a8", NO_OBJECT_COLOUR = "#e2e2e2";
const ELEVATION = (25 * Math.PI) / 180;
const DEGREES_PER_PIXEL = 0.6; // of dragging

class PartView {
  constructor(root, data) {
    Object.assign(this, data, data.lengths, { root });
    this.elementCount = this.z.length; // x and y hold every start, then every end
    this.bounds = this.computeBounds();
    const [layer, azimuth, quantity] = ["layer", "azimuth", "quantity"].map((name) => this.find(`[name=${name}]`));
    layer.max = this.layerEnds.length - 1;
    layer.value = layer.max;
    fillSelect(quantity, this.quantities.map(({ title }) => title), 0);
    for (const control of [layer, azimuth]) control.addEventListener("input", () => this.requestDraw());
    quantity.addEventListener("change", () => this.requestDraw());
    this.find("[name=weakest]").disabled = this.weakestIndex === null;
    this.find("[name=weakest]").addEventListener("click", () => {
      layer.value = this.weakestIndex;
      this.requestDraw();
    });
    this.find(".part").addEventListener("pointermove", (event) => {
      if (!event.buttons) return;
      azimuth.value = (azimuth.valueAsNumber + event.movementX * DEGREES_PER_PIXEL + 360) % 360;
      this.requestDraw();
    });
    this.draw();
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  /** Returns the centre and the size of the objects, without distant purge lines and skirts. */
  computeBounds() {
    const { bands } = this.quantities[0];
    const hasObject = bands.some((band) => band !== NO_OBJECT_BAND);
    const [x, y, z] = [this.x, this.y, this.z].map((values) => {
      let low = Infinity, high = -Infinity;
      values.forEach((value, index) => {
        if (hasObject && bands[index % this.elementCount] === NO_OBJECT_BAND) return;
        low = Math.min(low, value);
        high = Math.max(high, value);
      });
      return { centre: (low + high) / 2, size: high - low + 2 / this.unit };
    });
    return { x, y, z };
  }

  requestDraw() {
    delete this.root.dataset.ready;
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const index = this.find("[name=layer]").valueAsNumber;
    const { scale, bands } = this.quantities[this.find("[name=quantity]").selectedIndex];
    const palette = Object.assign([...scale.colours], { [NO_WELD_BAND]: NO_WELD_COLOUR, [NO_OBJECT_BAND]: NO_OBJECT_COLOUR });
    this.drawPart(this.layerEnds[index], bands, palette);
    this.drawLayer(this.layerEnds[index - 1] ?? 0, this.layerEnds[index], bands, palette);
    drawColourBar(this.find(".colour-bar"), scale);
    const format = (name) => formatNumber(this.layers[name][index] ?? NaN, 3);
    this.find("output").value = `${this.layers.layer[index]}${index === this.weakestIndex ? ", the weakest" : ""}`;
    this.find(".readout").textContent = `Height ${formatNumber(this.layers.z_mm[index])} mm · ` +
      `weld time ${format("weld_time_s")} s · substrate ${format("substrate_temp_c")} °C · ` +
      `layer time ${format("layer_time_s")} s · contact ${format("contact_area_mm2")} mm²`;
    this.root.dataset.ready = "";
  }

  /** Draws the elements before `end` in orthographic projection, as rows of boxes in a depth buffer. */
  drawPart(end, bands, palette) {
    const { x, y, z, width, height, bounds, elementCount } = this;
    const azimuth = (this.find("[name=azimuth]").valueAsNumber * Math.PI) / 180;
    const cos = Math.cos(azimuth), sin = Math.sin(azimuth), up = Math.cos(ELEVATION), away = Math.sin(ELEVATION);
    const diameter = Math.hypot(bounds.x.size, bounds.y.size);
    const zoom = (0.96 * CANVAS_SIZE) / Math.max(diameter, diameter * away + bounds.z.size * up);
    const depths = new Float32Array(CANVAS_SIZE ** 2).fill(Infinity), pixelBands = new Uint8Array(depths.length);
    const project = (point, element) => {
      const dx = zoom * (x[point] - bounds.x.centre), dy = zoom * (y[point] - bounds.y.centre);
      const dz = zoom * (z[element] - bounds.z.centre), back = dx * sin + dy * cos;
      return [CANVAS_SIZE / 2 + dx * cos - dy * sin, CANVAS_SIZE / 2 - back * away - dz * up, back * up - dz * away];
    };
    for (let element = 0; element < end; element++) {
      const [u0, v0, depth0] = project(element, element), [u1, v1, depth1] = project(elementCount + element, element);
      const boxWidth = Math.ceil(zoom * width[element]) || 1;
      const boxHeight = Math.ceil(zoom * (height[element] * up + width[element] * away)) || 1;
      const stepCount = Math.ceil(Math.max(Math.abs(u1 - u0), Math.abs(v1 - v0))) || 1;
      for (let step = 0; step <= stepCount; step++) {
        const t = step / stepCount, depth = depth0 + t * (depth1 - depth0);
        const left = Math.round(u0 + t * (u1 - u0) - boxWidth / 2), top = Math.round(v0 + t * (v1 - v0));
        for (let row = Math.max(top, 0); row < Math.min(top + boxHeight, CANVAS_SIZE); row++) {
          for (let column = Math.max(left, 0); column < Math.min(left + boxWidth, CANVAS_SIZE); column++) {
            const pixel = row * CANVAS_SIZE + column;
            if (depth < depths[pixel]) {
              depths[pixel] = depth;
              pixelBands[pixel] = bands[element];
            }
          }
        }
      }
    }
    this.drawDepthBuffer(depths, pixelBands, palette.map(parseColour), 8 + (3 * zoom) / this.unit);
  }

  /** Darkens a pixel that lies over `minGap` behind its neighbour, which outlines the shape. */
  drawDepthBuffer(depths, pixelBands, colours, minGap) {
    const image = new ImageData(CANVAS_SIZE, CANVAS_SIZE), offsets = [-2, 2, -2 * CANVAS_SIZE, 2 * CANVAS_SIZE];
    for (let pixel = 0; pixel < depths.length; pixel++) {
      const depth = depths[pixel];
      if (depth === Infinity) continue;
      let brightness = 1;
      for (const offset of offsets) if (depth - depths[pixel + offset] > minGap) brightness = 0.45;
      const colour = colours[pixelBands[pixel]];
      for (let channel = 0; channel < 3; channel++) image.data[4 * pixel + channel] = brightness * colour[channel];
      image.data[4 * pixel + 3] = 255;
    }
    const canvas = this.find(".part");
    canvas.width = canvas.height = CANVAS_SIZE;
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  /** Draws the elements from `start` to before `end` from above, with a scale bar. */
  drawLayer(start, end, bands, palette) {
    const { x, y, bounds, elementCount } = this, canvas = this.find(".layer");
    canvas.width = canvas.height = CANVAS_SIZE;
    const context = canvas.getContext("2d"), zoom = (0.92 * CANVAS_SIZE) / Math.max(bounds.x.size, bounds.y.size);
    const project = (point) => [CANVAS_SIZE / 2 + zoom * (x[point] - bounds.x.centre), CANVAS_SIZE / 2 - zoom * (y[point] - bounds.y.centre)];
    context.lineCap = "round";
    for (let element = start; element < end; element++) {
      context.strokeStyle = palette[bands[element]];
      context.lineWidth = Math.max(1, 0.9 * zoom * this.width[element]);
      context.beginPath();
      context.moveTo(...project(element));
      context.lineTo(...project(elementCount + element));
      context.stroke();
    }
    const pixelsPerMm = zoom / this.unit, barMm = 10 ** Math.floor(Math.log10((0.4 * CANVAS_SIZE) / pixelsPerMm));
    context.font = "20px sans-serif";
    context.fillRect(12, CANVAS_SIZE - 16, barMm * pixelsPerMm, 4);
    context.fillText(`${barMm} mm`, 20 + barMm * pixelsPerMm, CANVAS_SIZE - 8);
  }
}

async function startPartView(root) {
  const data = readData(root);
  for (const name in data.lengths) data.lengths[name] = await decodeArray(data.lengths[name]);
  for (const quantity of data.quantities) quantity.bands = await decodeArray(quantity.bands);
  new PartView(root, data);
}

await startPartView(document.getElementById("part-view"));
