// The canvas beside the listing. Time runs down; from left to right come the
// registers, the spill area, the pressure and the live ranges. What does not fit scrolls.

const HEADER = 56, GUTTER = 18, PRESSURE_WIDTH = 80, MOST_RANGES = 40;
// A narrow column has its name sideways. Up to FEW_COLUMNS are wide enough to have it across.
const NARROW_COLUMN = 14, RANGE_COLUMN = 19, WIDEST_COLUMN = 46, OVERVIEW_COLUMN = 3, FEW_COLUMNS = 16, LETTER = 6;
const THEME = "paper panel rule ink faint accent glow good warn bad exec sealed saturation fill-light edge-light sans mono".split(" ");

const hueOf = v => Math.round(215 + v.hue * 137.5) % 360;
const labelOf = v => v.variable ?? v.family;

class RegisterMap {
  constructor(canvas, model) {
    Object.assign(this, {canvas, model, pen: canvas.getContext("2d")});
    this.groups = model.views.map((_, view) => this.groupColumns(view));
    this.allRanges = model.views.map((_, view) => this.rangeColumns(model.values.filter(v => v.view === view)));
    this.peaks = new Map(model.views.flatMap(v => v.banks).map(b => [b, b.demand[model.peakOf(b)]]));
    this.longestName = model.values.reduce((n, v) => v.family[0] === "$" ? n : Math.max(n, labelOf(v).length), 3);
  }

  // The columns of each bank and of the spill area. null stands for a run of unused registers.
  groupColumns(view) {
    const model = this.model, used = model.placesUsed(view), groups = [];
    for (const bank of model.views[view].banks) {
      const mine = used.filter(p => p < MEMORY && model.bankAt(view, p) === bank), top = bank.first + bank.ceiling;
      if (mine.length === 0 && groups.length > 0) continue;
      const group = {title: bank.name + "s", bank, columns: []};
      let next = bank.first;
      const skipTo = place => {
        if (place - next > 3) group.columns.push(null);
        else while (next < place) group.columns.push(next++);
        next = Math.max(next, place);
      };
      for (const place of [...mine, Infinity]) {
        if (place >= top && group.ceilingAt === undefined) {
          skipTo(top);
          group.ceilingAt = group.columns.length;
        }
        if (place === Infinity) break;
        skipTo(place);
        group.columns.push(next++);
      }
      groups.push(group);
    }
    const memory = used.filter(p => p >= MEMORY);
    if (memory.length > 0) groups.push({title: "Spilled", columns: memory});
    return groups;
  }

  // A column for each lane of each family, so that the parts of a value line up.
  rangeColumns(values) {
    const families = new Map();
    for (const v of [...values].sort((a, b) => a.from - b.from)) {
      if (v.spans.length === 0 || v.family[0] === "$") continue;
      const f = families.get(v.family) ?? {lo: v.lane, hi: v.lane};
      families.set(v.family, Object.assign(f, {lo: Math.min(f.lo, v.lane), hi: Math.max(f.hi, v.lane + v.width)}));
    }
    let count = 0;
    for (const f of families.values()) [f.column, count] = [count, count + f.hi - f.lo];
    return {families, count};
  }

  // The banks that get a pressure curve.
  busyBanks(view) { return this.model.views[view].banks.filter(bank => this.peaks.get(bank) > 0); }

  columnCount(view) { return this.groups[view].reduce((n, g) => n + g.columns.length, 0); }

  readableColumn(view) {
    if (this.columnCount(view) > FEW_COLUMNS) return NARROW_COLUMN;
    return Math.min(WIDEST_COLUMN, (this.longestName + 1) * LETTER);
  }

  // The pixels that everything but the columns of registers takes.
  margins(view) {
    const ranges = this.allRanges[view].count;
    const rangesWidth = ranges <= MOST_RANGES ? ranges * RANGE_COLUMN : 66;
    return rangesWidth + PRESSURE_WIDTH * this.busyBanks(view).length + GUTTER * (this.groups[view].length + 2);
  }

  // How many pixels the map would like.
  appetite(view) { return this.columnCount(view) * this.readableColumn(view) + this.margins(view); }

  // Gives everything its x, and returns the width of it all.
  arrange(ui, width) {
    const model = this.model, view = ui.view;
    const share = (width - ui.listingWidth - this.margins(view)) / Math.max(this.columnCount(view), 1);
    this.column = Math.min(WIDEST_COLUMN, Math.max(share, ui.overview ? OVERVIEW_COLUMN : this.readableColumn(view)));
    this.xOf = new Map();
    let x = ui.listingWidth + 6;
    for (const group of this.groups[view]) {
      group.x = x;
      group.columns.forEach((place, i) => this.xOf.set(place, x + i * this.column));
      x += Math.max(44, group.columns.length * this.column) + GUTTER;
    }
    this.pressureX = x;
    x += PRESSURE_WIDTH * this.busyBanks(view).length + GUTTER / 2;

    let ranges = this.allRanges[view];
    const crowded = ranges.count > MOST_RANGES;
    if (crowded) {
      const inFocus = [model.values[model.step?.value], ui.value].filter(v => v?.view === view);
      ranges = this.rangeColumns(inFocus.flatMap(v => model.families.get(v.family)));
    }
    this.ranges = {...ranges, x, step: RANGE_COLUMN, title: crowded ? "In focus" : "Live ranges"};
    return x + (ranges.count > 0 ? Math.max(66, ranges.count * RANGE_COLUMN) : 0);
  }

  draw(ui) {
    const {canvas, pen} = this, ratio = devicePixelRatio, css = getComputedStyle(canvas);
    Object.assign(this, {ui, width: canvas.parentNode.clientWidth, height: canvas.parentNode.clientHeight, targets: []});
    Object.assign(canvas, {width: this.width * ratio, height: this.height * ratio});
    Object.assign(canvas.style, {width: this.width + "px", height: this.height + "px"});
    pen.scale(ratio, ratio);
    pen.translate(-ui.scrollX, 0);
    this.theme = Object.fromEntries(THEME.map(name => [name, css.getPropertyValue("--" + name)]));
    this.firstRow = Math.floor(ui.scroll / ui.rowHeight);
    this.endRow = Math.min(this.model.rows.length, Math.ceil((ui.scroll + this.height) / ui.rowHeight));
    this.bottom = Math.min(this.height, this.y(this.model.rows.length * TICKS));
    this.drawColumns();
    this.drawRows();
    this.overview = ui.rowHeight < 2 ? new Overview(this) : undefined;
    this.overview?.draw();
    this.drawValues();
    this.drawStep();
    this.drawHints();
    this.drawPressure();
    this.drawHeader();
  }

  y(time) { return HEADER + time / TICKS * this.ui.rowHeight - this.ui.scroll; }
  rowAt(y) { return Math.floor((y - HEADER + this.ui.scroll) / this.ui.rowHeight); }
  // The last thing drawn at a point: {value} or {text}.
  targetAt(x, y) {
    if (y < HEADER) return undefined;
    const isHit = t => x >= t.x && x < t.x + t.w && y >= t.y - 1 && y <= t.y + t.h + 1;
    return this.targets.findLast(isHit) ?? this.overview?.targetAt(x, y);
  }

  fill(color, x, y, w, h) {
    this.pen.fillStyle = color;
    this.pen.fillRect(x, y, w, h);
  }

  text(text, x, y, color, font = "10px " + this.theme.mono, align = "center") {
    Object.assign(this.pen, {fillStyle: color, font, textAlign: align});
    this.pen.fillText(text, x, y);
  }

  line(color, dashes, ...points) {
    const pen = this.pen;
    Object.assign(pen, {strokeStyle: color, lineWidth: 1.25});
    pen.setLineDash(dashes);
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.stroke();
  }

  drawColumns() {
    const {theme, column, pen} = this, height = this.bottom - HEADER;
    for (const group of this.groups[this.ui.view]) {
      group.columns.forEach((place, i) => {
        if (place !== null) this.fill(theme.panel, group.x + i * column, HEADER, column > 5 ? column - 1 : column + 0.5, height);
      });
      for (const r of group.bank?.reserved ?? []) {
        const x = this.xOf.get(r.first), w = r.width * column;
        pen.save();
        pen.clip(new Path2D(`M${x} ${HEADER}h${w}v${height}h${-w}z`));
        pen.globalAlpha = 0.45;
        for (let y = HEADER; y < this.bottom + w; y += 7) this.line(theme.faint, [], [x, y], [x + w, y - w]);
        pen.restore();
        this.targets.push({x, y: HEADER, w, h: height, text: `${this.model.spell(this.ui.view, r.first, r.width)} is reserved for ${r.purpose}`});
      }
      if (!group.bank) continue;
      const x = group.x + group.ceilingAt * column + 1, setBy = this.model.report.banks.find(b => b.bank === group.bank.name.toLowerCase()).set_by;
      this.line(theme.bad, [4, 3], [x, HEADER], [x, this.bottom]);
      this.targets.push({x: x - 3, y: HEADER, w: 7, h: height, text: `The ceiling is ${group.bank.ceiling} ${group.title}, set by ${setBy}`});
    }
  }

  drawRows() {
    const {theme, ui, model} = this;
    let lastRule = -Infinity, lastSeal = -Infinity;
    for (let i = this.firstRow; i < this.endRow; i++) {
      const row = model.rows[i], y = this.y(i * TICKS);
      if (row.sealed && ui.view === 0 && y >= lastSeal + 1) {
        lastSeal = y;
        this.fill(theme.sealed, 0, y, this.pressureX - GUTTER / 2, ui.rowHeight);
      }
      if (row.label && i > 0 && y > lastRule + 6) this.fill(theme.rule, ui.scrollX, lastRule = y, this.width, 1);
    }
    for (const row of ui.litRows) this.fill(theme.glow, ui.scrollX, this.y(row * TICKS), this.width, Math.max(2, ui.rowHeight));
  }

  drawValues() {
    const {model, ui, ranges} = this, from = this.firstRow * TICKS, to = this.endRow * TICKS, step = model.step;
    const spilledSoFar = v => v.spilled && model.places[v.index] !== WAITING;
    const marked = new Set([...ui.chosenValues, ...[step?.value, ...(step?.kind === "pin" ? step.moves ?? [] : []).map(m => m.value)].map(i => model.values[i])]);
    // An overview has drawn the rest already.
    const candidates = this.overview ? [...marked, model.values[step?.other]].filter(Boolean) : model.values;
    const visible = candidates.filter(v => v.view === ui.view && v.from < to && v.to > from && model.places[v.index] !== ABSENT);
    for (const v of [...visible.filter(v => v.spilled), ...visible.filter(v => !v.spilled)]) {
      const place = model.places[v.index], family = ranges.families.get(v.family);
      const outline = marked.has(v) ? this.theme.ink : v.index === step?.other ? this.theme.bad : undefined;
      const isOut = spilledSoFar(v) || place === OUT || place >= MEMORY;
      if (family) {
        const look = isOut ? "spilled" : place === WAITING ? "waiting" : "placed";
        this.drawBars(v, lane => ranges.x + (family.column + v.lane - family.lo + lane) * ranges.step, ranges.step, {look, outline, label: true});
      }
      if (place >= 0) this.drawBars(v, lane => this.xOf.get(place + lane), this.column, {look: "placed", outline, label: true});
    }
  }

  // Draws each lane of a value at the x that xOfLane gives.
  drawBars(v, xOfLane, width, {look, outline, label}) {
    const {pen, theme} = this, inset = width > 12 ? 2 : width > 4 ? 0.5 : 0, hue = hueOf(v);
    const saturation = v.family[0] === "$" ? "0%" : theme.saturation; // physical registers are grey
    const color = `hsl(${hue} ${saturation} ${theme["fill-light"]})`, edge = `hsl(${hue} ${saturation} ${theme["edge-light"]})`;
    let tallest;
    for (const span of v.spans) {
      const y = Math.max(HEADER - 5, this.y(span.from)), end = Math.min(this.height + 5, this.y(span.to));
      if (end < y) continue;
      const box = {x: xOfLane(span.lane) + inset, y, w: width - 2 * inset - (width > 5 ? 1 : 0), h: Math.max(1, end - y - (end - y > 4 ? 1 : 0)), value: v};
      this.targets.push(box);
      if (!tallest || box.h > tallest.h + 1) tallest = box;
      if (look === "placed" && !outline && (box.w < 4 || box.h < 4)) {
        this.fill(color, box.x, box.y, box.w, box.h);
        continue;
      }
      pen.beginPath();
      pen.roundRect(box.x, box.y, box.w, box.h, Math.min(4, box.w / 3));
      pen.fillStyle = {placed: color, tried: theme.bad}[look] ?? theme.paper;
      pen.globalAlpha = look === "tried" ? 0.18 : 1;
      pen.fill();
      pen.globalAlpha = 1;
      Object.assign(pen, {strokeStyle: outline ?? edge, lineWidth: box.w < 5 ? 0.75 : outline ? 2 : look === "placed" ? 0.75 : 1.5});
      pen.setLineDash(look === "spilled" || look === "tried" || look === "left" ? [3, 3] : []);
      pen.stroke();
    }
    if (!label || !tallest || tallest.h < 9) return;
    const name = labelOf(v), length = name.length * LETTER, top = Math.max(tallest.y, HEADER);
    if (length <= tallest.w + 4) {
      this.text(name, tallest.x + tallest.w / 2, top + Math.min(13, tallest.h - 2), theme.ink);
    } else if (tallest.w >= 9 && tallest.y + tallest.h - top > length + 6) {
      pen.save();
      pen.translate(tallest.x + tallest.w / 2 - 3.5, top + 4);
      pen.rotate(Math.PI / 2);
      this.text(name, 0, 0, theme.ink, undefined, "left");
      pen.restore();
    }
  }

  // Shows where the current step tried to put a value, or took it from.
  drawStep() {
    const step = this.model.step;
    if (!step || step.at < 0 || step.view !== this.ui.view) return;
    const look = step.kind === "try" ? {look: "tried", outline: this.theme.bad} : {look: "left", outline: this.theme.warn};
    this.drawBars(this.model.values[step.value], lane => this.xOf.get(step.at + lane), this.column, look);
  }

  drawHints() {
    const {model, pen, theme} = this, size = Math.max(2.5, Math.min(5, this.ui.rowHeight / 4));
    model.report.hints.forEach((hint, i) => {
      const wanted = model.wanted(hint), row = model.hints[i].row;
      if (wanted?.view !== this.ui.view || row < this.firstRow || row >= this.endRow) return;
      const x = this.xOf.get(wanted.place) + 1, y = this.y((row + 0.6) * TICKS);
      const diamond = new Path2D(`M${x} ${y - size}l${size} ${size}l${-size} ${size}l${-size} ${-size}z`);
      Object.assign(pen, {fillStyle: {placed: theme.good, missed: theme.warn, refused: theme.bad}[hint.status], strokeStyle: theme.paper, lineWidth: 2});
      pen.setLineDash([]);
      pen.stroke(diamond);
      pen.fill(diamond);
      this.targets.push({x: x - size, y: y - size, w: 2 * size, h: 2 * size, text: `Hint of ${hint.value} to ${hint.wanted}: ${hint.status}`});
    });
  }

  // One curve for each bank: pale for what the code needs, solid for what is left after spilling.
  drawPressure() {
    const {pen, theme, ui} = this, banks = this.busyBanks(ui.view), share = PRESSURE_WIDTH;
    this.curves = banks.map((bank, n) => {
      const peak = this.peaks.get(bank), showsCeiling = bank.ceiling <= 1.5 * peak;
      const x = this.pressureX + n * share, scale = (share - 24) / Math.max(1, peak, showsCeiling ? bank.ceiling : 0);
      for (const [curve, color, alpha] of [[bank.demand, theme.bad, 0.3], [bank.pressure, theme.paper, 1], [bank.pressure, theme.accent, 0.35]]) {
        pen.beginPath();
        pen.moveTo(x, this.y(this.firstRow * TICKS));
        const stride = Math.max(1, Math.floor(1 / ui.rowHeight));
        for (let i = this.firstRow; i < this.endRow; i += stride) {
          const right = x + Math.max(...curve.slice(i, i + stride)) * scale;
          pen.lineTo(right, this.y(i * TICKS));
          pen.lineTo(right, this.y(Math.min(i + stride, this.endRow) * TICKS));
        }
        pen.lineTo(x, this.y(this.endRow * TICKS));
        Object.assign(pen, {fillStyle: color, globalAlpha: alpha});
        pen.fill();
      }
      pen.globalAlpha = 1;
      if (showsCeiling) this.line(theme.bad, [4, 3], [x + bank.ceiling * scale, HEADER], [x + bank.ceiling * scale, this.bottom]);
      for (let i = this.firstRow; i < this.endRow && ui.rowHeight > 12; i++) {
        const need = bank.demand[i];
        this.text(need, x + Math.max(need, bank.pressure[i]) * scale + 4, this.y((i + 0.5) * TICKS) + 3.5, need > bank.ceiling ? theme.bad : theme.faint, undefined, "left");
      }
      return {x, label: banks.length > 1 ? `${bank.name} ${peak}` : `peak ${peak}`};
    });
  }

  drawHeader() {
    const {theme, column, ranges, model, ui} = this, title = (text, x) => this.text(text, x, 18, theme.ink, "600 11px " + theme.sans, "left");
    this.fill(theme.paper, ui.scrollX, 0, this.width, HEADER);
    this.fill(theme.rule, ui.scrollX, HEADER - 1, this.width, 1);
    // Labels go from left to right. One that would touch the last moves up a line, or is dropped.
    const free = [0, 0];
    const label = (text, centre, lines = 1) => {
      const half = text.length * 3.05, line = free.findIndex((x, n) => n < lines && centre - half >= x);
      if (line < 0) return;
      this.text(text, centre, 49 - 12 * line, theme.faint);
      free[line] = centre + half + 2;
    };
    for (const group of this.groups[ui.view]) {
      title(group.title, group.x);
      const every = column >= 19 ? 1 : 2 ** Math.ceil(Math.log2(30 / column)), ceilingX = group.x + group.ceilingAt * column;
      group.columns.forEach((place, i) => {
        const centre = group.x + (i + 0.5) * column;
        if (place === null && column >= 12) label("…", centre);
        if (place !== null && (place % every === 0 || group.columns[i - 1] === null)) label(model.spell(ui.view, place), centre);
      });
      if (group.bank && ceilingX > group.x + 40) this.text("ceiling " + group.bank.ceiling, ceilingX + 2, 34, theme.bad, "11px " + theme.sans, "right");
    }
    if (this.curves.length > 0) title("Pressure", this.pressureX);
    for (const curve of this.curves) this.text(curve.label, curve.x, 49, theme.faint, undefined, "left");
    if (ranges.count > 0) title(ranges.title, ranges.x);
    for (const [name, f] of ranges.families) label(name, ranges.x + (f.column + (f.hi - f.lo) / 2) * ranges.step, 2);

    const left = ui.scrollX + ui.listingX;
    this.fill(theme.paper, left, 0, ui.listingWidth, HEADER - 1);
    title(ui.allocated ? "Allocated code" : "Code, in the order of the scan", left + 12);
    this.text(model.report.file.split(/[\\/]/).pop().slice(-34), left + 12, 49, theme.faint, undefined, "left");
  }
}
