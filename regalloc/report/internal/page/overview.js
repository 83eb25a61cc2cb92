// Where a line is thinner than a pixel or two, the registers are painted as a picture with
// one pixel for each column, which is far quicker than a shape for each value.

const HUES = 360;

class Overview {
  constructor(map) {
    const {model, ui} = map, height = Math.max(1, Math.ceil(map.bottom - HEADER)), scale = ui.rowHeight / TICKS;
    const groups = map.groups[ui.view], places = groups.flatMap(group => group.columns);
    const columnOf = new Map(places.map((place, column) => [place, column])), width = Math.max(1, places.length);
    const holders = new Int32Array(width * height).fill(-1);
    for (const v of model.values) {
      const place = model.places[v.index];
      if (v.view !== ui.view || place < 0) continue;
      for (const span of v.spans) {
        const column = columnOf.get(place + span.lane), last = Math.min(height - 1, Math.floor(span.to * scale));
        for (let y = Math.floor(span.from * scale); y <= last; y++) holders[y * width + column] = v.index;
      }
    }
    Object.assign(this, {map, groups, holders, width, height});
  }

  // The colour of each hue, as the bytes of a pixel. The canvas does the conversion.
  palette() {
    const {theme} = this.map, pen = new OffscreenCanvas(HUES, 1).getContext("2d", {willReadFrequently: true});
    for (let hue = 0; hue < HUES; hue++) {
      pen.fillStyle = `hsl(${hue} ${theme.saturation} ${theme["fill-light"]})`;
      pen.fillRect(hue, 0, 1, 1);
    }
    return new Uint32Array(pen.getImageData(0, 0, HUES, 1).data.buffer);
  }

  draw() {
    const {map, width, height} = this, palette = this.palette();
    const image = new ImageData(width, height), pixels = new Uint32Array(image.data.buffer);
    this.holders.forEach((index, i) => { if (index >= 0) pixels[i] = palette[hueOf(map.model.values[index])]; });
    const picture = new OffscreenCanvas(width, height);
    picture.getContext("2d").putImageData(image, 0, 0);
    map.pen.imageSmoothingEnabled = false;
    let first = 0;
    for (const {x, columns} of this.groups) {
      map.pen.drawImage(picture, first, 0, columns.length, height, x, HEADER, columns.length * map.column, height);
      first += columns.length;
    }
  }

  targetAt(x, y) {
    let first = 0;
    for (const group of this.groups) {
      const column = Math.floor((x - group.x) / this.map.column);
      const value = this.map.model.values[this.holders[Math.floor(y - HEADER) * this.width + first + column]];
      if (column >= 0 && column < group.columns.length) return value && {value};
      first += group.columns.length;
    }
  }
}
