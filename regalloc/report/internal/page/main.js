// What the reader has chosen, and the controls that change it.

const LINE_HEIGHT = 24;
// On a narrower stage the code scrolls away with the map.
const PINS_LISTING = 700;

const ui = {
  view: 0, allocated: false, overview: false,
  index: undefined, model: undefined, map: undefined, player: undefined,
  value: undefined, name: undefined, row: undefined, // the selection; name is the register that was asked for

  async open(index) {
    const source = $("reports").children[index];
    $("function").selectedIndex = index;
    const model = new Model(await unpack(source.dataset.entry)), hasStory = model.rows.length > 0;
    if ($("function").selectedIndex !== index) return false; // the reader has moved on
    Object.assign(this, {index, model, map: new RegisterMap($("map"), model), value: undefined, row: undefined, block: undefined});
    this.textWidth = 7.25 * model.rows.reduce((n, row) => Math.max(n, splitMinor(row.text)[0].length), 20) + 64;
    this.busiest = model.source && model.views.map((_, view) => busiestRows(model, view));
    $("function").classList.toggle("trouble", source.dataset.trouble !== "");
    $("report").textContent = source.textContent;
    $("slider").max = model.steps.length;
    $("stage").hidden = !hasStory;
    $("stage").style.setProperty("--code-height", model.rows.length * LINE_HEIGHT + "px");
    $("selection").parentNode.hidden = !hasStory;
    $("steps-panel").hidden = model.steps.length === 0;
    $("flow-panel").hidden = model.blocks.length < 2;
    $("source-pane").hidden = !model.source;
    $("source-pane").style.setProperty("--source-height", (model.source?.lines.length ?? 0) * SOURCE_LINE_HEIGHT + "px");
    $("report-panel").open = !hasStory;
    $("scroller").scrollTo(0, 0);
    document.querySelector("aside").style.flexGrow = hasStory ? "" : "1";
    showFigures(this);
    showNotices(this);
    showHints(this);
    return true;
  },

  async choose(index) {
    this.pause();
    if (await this.open(index)) this.go(Infinity);
  },

  go(n) {
    const model = this.model;
    model.seek(Math.max(0, Math.min(n, model.steps.length)));
    if (model.done === model.steps.length) this.pause();
    const step = model.step;
    this.view = step?.view ?? model.steps[0]?.view ?? 0;
    this.refresh(step?.row >= 0 ? step.row : undefined, step?.at >= 0 ? step.at : model.places[step?.value]);
  },

  // After the last step, forward starts again.
  forward(n) { this.go(this.model.done === this.model.steps.length ? 0 : this.model.done + n); },

  play() {
    if (this.player) return this.pause();
    $("play").textContent = "Pause";
    this.player = setInterval(() => this.forward(1), 1200);
    this.forward(1);
  },

  pause() {
    clearInterval(this.player);
    this.player = undefined;
    $("play").textContent = "Play";
  },

  select({value, name, row}) {
    Object.assign(this, {value, name, row, view: value?.view ?? this.view});
    this.refresh(undefined, this.model.places[value?.index]);
  },

  // Selects a row, and brings it into sight.
  show(row, view = this.view) {
    Object.assign(this, {value: undefined, row, view});
    this.refresh(row);
  },

  // Selects the line that is n further down, in the code or in the source.
  move(n, inSource) {
    const {rows} = this.model;
    if (rows.length === 0) return;
    if (!inSource) return this.show(this.row === undefined ? this.map.firstRow : Math.max(0, Math.min(this.row + n, rows.length - 1)));
    const busiest = this.busiest[this.view], now = rows[this.row]?.origin ?? 0;
    const lines = [...busiest.keys()].sort((a, b) => n * (a - b)), next = lines.find(line => n * (line - now) > 0);
    if (next) this.show(busiest.get(next));
  },

  set(choice) {
    if (this.model.rows.length === 0) return;
    const top = this.map.rowAt(HEADER);
    Object.assign(this, choice);
    this.refresh("overview" in choice ? this.row ?? this.value?.rows[0] ?? top : undefined);
  },

  // Shows the present state, with a row and a register in sight if they are given.
  refresh(row, place) {
    const {model, value} = this, {step, done, steps} = model, quiet = text => el("span", {className: "quiet"}, text);
    const focused = document.activeElement, panel = focused?.closest("[id]");
    $("slider").value = done;
    $("counter").textContent = `step ${done} of ${steps.length}`;
    $("sentence").replaceChildren(...step ? sentence(this, step) : [quiet(
      !model.report.allocated ? "This function was not allocated." : steps.length === 0 ? "There was nothing to allocate." : "No value has a register yet. Press → for the first step.")]);
    if (step && done === steps.length) $("sentence").append(quiet(" Press → to watch from the start, or ← to go back."));
    for (const [id, on] of [["code", this.allocated], ["view", this.view === 1], ["zoom", this.overview]]) {
      [...$(id).children].forEach((button, i) => button.setAttribute("aria-pressed", on === (i === 1)));
    }
    const hint = model.hints[value?.hint] ?? model.hints.find(h => h.row === this.row);
    const chosen = [...value?.rows ?? [], ...hint ? [hint.row, ...hint.path] : [], ...this.row === undefined ? [] : [this.row]];
    this.litRows = new Set(chosen.length > 0 ? chosen : step?.row >= 0 ? [step.row] : []);
    // A pinned tuple may be several values.
    const holders = (model.families.get(this.name) ?? []).filter(v => v.holds?.some(h => h.name === this.name));
    this.chosenValues = value ? [value, ...holders] : [];
    showSelection(this);
    showSteps(this);
    showGraph(this);
    if (model.rows.length > 0) {
      this.measure();
      this.reveal(row, place);
      this.draw();
    }
    if (focused && !focused.isConnected) restoreFocus(panel, focused.dataset.key);
    address.save(this);
    document.body.dataset.ready = this.index;
  },

  measure() {
    const {model, map} = this, scroller = $("scroller"), width = scroller.clientWidth, room = scroller.clientHeight - HEADER - 8;
    const least = width < PINS_LISTING ? width * 0.55 : width * 0.38;
    this.rowHeight = this.overview ? Math.min(LINE_HEIGHT / 2, Math.max(room, 1) / model.rows.length) : LINE_HEIGHT;
    this.listingWidth = this.overview ? 200 : Math.max(Math.min(this.textWidth, least), Math.min(this.textWidth + 110, width - map.appetite(this.view)));
    // An empty spacer would not widen the scroller.
    $("spacer").style.height = Math.max(1, Math.floor(model.rows.length * this.rowHeight - room)) + "px";
    $("spacer").style.width = Math.floor(map.arrange(this, width)) + "px";
  },

  reveal(row, place) {
    const scroller = $("scroller"), y = row * this.rowHeight, room = scroller.clientHeight - HEADER;
    if (y < scroller.scrollTop || y > scroller.scrollTop + room * 0.85) scroller.scrollTop = y - room / 4;
    const x = this.map.xOf.get(place), covered = scroller.clientWidth < PINS_LISTING ? 0 : this.listingWidth;
    const isHidden = x < scroller.scrollLeft + covered || x + this.map.column > scroller.scrollLeft + scroller.clientWidth;
    if (isHidden) scroller.scrollLeft = x - (covered + scroller.clientWidth) / 2;
    if (this.model.rows[row]?.origin) revealSource(this.model, row);
  },

  draw() {
    const {model, map} = this, scroller = $("scroller");
    if (!model?.rows.length) return;
    this.measure();
    this.scroll = scroller.scrollTop;
    this.scrollX = scroller.scrollLeft;
    this.listingX = scroller.clientWidth < PINS_LISTING ? -this.scrollX : 0;
    map.draw(this);
    showListing(this, map.firstRow, map.endRow);
    if (model.source) showSource(this);
    const inSight = [...this.litRows].find(row => row >= map.firstRow && row < map.endRow);
    const block = model.rows[Math.min(inSight ?? map.firstRow, model.rows.length - 1)].block;
    if (block !== this.block) showFlow(this, this.block = block);
  },
};

// Gives the focus to the button that has taken the place of the one that had it.
function restoreFocus(panel, key) {
  const successor = [...panel.isConnected ? panel.querySelectorAll("button") : []].find(node => node.dataset.key === key);
  (panel.id === "listing" ? $("scroller") : successor ?? $("selection")).focus({preventScroll: true});
}

function onKey(event) {
  if (!ui.model || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  if (event.key === " " && event.target.matches("button, summary")) return;
  const stride = event.shiftKey ? 10 : 1, inSource = event.target.id === "source", action = {
    ArrowRight: () => ui.forward(stride), ArrowLeft: () => ui.go(ui.model.done - stride),
    ArrowDown: () => ui.move(stride, inSource), ArrowUp: () => ui.move(-stride, inSource),
    Home: () => ui.go(0), End: () => ui.go(Infinity), " ": () => ui.play(), Escape: () => ui.select({}),
    a: () => ui.set({allocated: !ui.allocated}), v: () => ui.set({view: 1 - ui.view}), z: () => ui.set({overview: !ui.overview}),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function onPointer(event) {
  const target = ui.map.targetAt(event.offsetX + ui.scrollX, event.offsetY), row = ui.map.rowAt(event.offsetY), tip = $("tip");
  if (event.type === "click") {
    ui.select({value: target?.value, row: !target?.value && event.offsetY > HEADER && row < ui.model.rows.length ? row : undefined});
  }
  tip.hidden = !target;
  $("map").style.cursor = target?.value ? "pointer" : "";
  if (!target) return;
  tip.textContent = target.text ?? `${target.value.variable ?? ""} ${target.value.name}, ${ui.model.whereIs(target.value)}`;
  Object.assign(tip.style, {left: event.clientX + 12 + "px", top: event.clientY + 16 + "px"});
}

function start() {
  const sources = [...$("reports").children];
  if (sources.length === 0) return $("reports").append(el("p", {}, "The input has no machine functions."));
  $("reports").hidden = true;
  $("app").hidden = false;
  $("function").append(...sources.map(source => el("option", {}, source.dataset.trouble ? `⚠ ${source.dataset.title}: ${source.dataset.trouble}` : source.dataset.title)));
  $("function").onchange = event => ui.choose(event.target.selectedIndex);
  const clicks = {first: () => ui.go(0), back: () => ui.go(ui.model.done - 1), next: () => ui.forward(1), last: () => ui.go(Infinity), play: () => ui.play()};
  for (const [id, onclick] of Object.entries(clicks)) $(id).onclick = onclick;
  for (const [id, choice] of [["code", i => ({allocated: i === 1})], ["view", view => ({view})], ["zoom", i => ({overview: i === 1})]]) {
    [...$(id).children].forEach((button, i) => { button.onclick = () => ui.set(choice(i)); });
  }
  $("slider").oninput = event => ui.go(Number(event.target.value));
  $("map").onclick = $("map").onmousemove = onPointer;
  $("map").onmouseleave = () => { $("tip").hidden = true; };
  $("scroller").onscroll = $("source").onscroll = window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => ui.draw();
  document.onkeydown = onKey;
  window.onpopstate = () => address.load(ui);
  address.load(ui);
}

start();
