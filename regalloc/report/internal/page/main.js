// What the reader has chosen, and the controls that change it.

const LINE_HEIGHT = 24;

const ui = {
  view: 0, allocated: false, overview: false,
  model: undefined, map: undefined, value: undefined, row: undefined, player: undefined,

  async open(index, step) {
    const source = $("reports").children[index], model = new Model(await unpack(source.dataset.entry)), hasStory = model.rows.length > 0;
    if ($("function").selectedIndex !== index) return; // the reader has moved on
    Object.assign(this, {model, map: new RegisterMap($("map"), model), value: undefined, row: undefined, block: undefined});
    this.textWidth = 7.25 * model.rows.reduce((n, row) => Math.max(n, splitMinor(row.text)[0].length), 20) + 64;
    $("report").textContent = source.textContent;
    $("slider").max = model.steps.length;
    $("scroller").scrollTop = 0;
    for (const id of ["stage", "steps-panel", "flow-panel"]) $(id).hidden = !hasStory;
    $("report-panel").open = !hasStory;
    document.querySelector("aside").style.flexGrow = hasStory ? "" : "1";
    showFigures(model);
    showHints(this);
    this.view = 0;
    this.go(Number.isInteger(step) ? step : model.steps.length);
    document.body.dataset.ready = index;
  },

  go(n) {
    const model = this.model;
    model.seek(Math.max(0, Math.min(n, model.steps.length)));
    if (model.done === model.steps.length) this.pause();
    this.view = model.step?.view ?? model.steps[0]?.view ?? 0;
    this.refresh();
    if (model.step?.row >= 0) this.reveal(model.step.row);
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

  select({value, row}) {
    Object.assign(this, {value, row, view: value?.view ?? this.view});
    this.refresh();
  },

  set(choice) {
    if (this.model.rows.length === 0) return;
    const top = this.map.rowAt(HEADER);
    Object.assign(this, choice);
    this.refresh();
    if ("overview" in choice) this.reveal(this.row ?? this.value?.rows[0] ?? top, true);
  },

  // Scrolls a row into sight, or if asked, to near the top.
  reveal(row, always) {
    const scroller = $("scroller"), y = row * this.rowHeight, room = scroller.clientHeight - HEADER;
    if (always || y < scroller.scrollTop || y > scroller.scrollTop + room * 0.85) scroller.scrollTop = y - room / 4;
    this.draw();
  },

  refresh() {
    const {model, value} = this, {step, done, steps} = model, quiet = text => el("span", {className: "quiet"}, text);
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
    showSelection(this);
    showSteps(this);
    this.draw();
  },

  draw() {
    const {model, map} = this, scroller = $("scroller"), room = scroller.clientHeight - HEADER - 8;
    if (!model?.rows.length) return;
    this.rowHeight = this.overview ? Math.min(LINE_HEIGHT / 2, Math.max(room, 1) / model.rows.length) : LINE_HEIGHT;
    $("spacer").style.height = Math.max(0, Math.floor(model.rows.length * this.rowHeight - room)) + "px";
    this.scroll = scroller.scrollTop;
    const width = scroller.clientWidth;
    this.listingWidth = this.overview ? 230 : Math.max(Math.min(this.textWidth, width * 0.46), Math.min(this.textWidth + 110, width - map.appetite(this.view)));
    map.draw(this);
    showListing(this, map.firstRow, map.endRow);
    const inSight = [...this.litRows].find(row => row >= map.firstRow && row < map.endRow);
    const block = model.rows[Math.min(inSight ?? map.firstRow, model.rows.length - 1)].block;
    if (block !== this.block) showFlow(this, this.block = block);
  },
};

function onKey(event) {
  if (!ui.model || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  if (event.key === " " && event.target.matches("button, summary")) return;
  const stride = event.shiftKey ? 10 : 1, action = {
    ArrowRight: () => ui.forward(stride), ArrowLeft: () => ui.go(ui.model.done - stride),
    Home: () => ui.go(0), End: () => ui.go(Infinity), " ": () => ui.play(), Escape: () => ui.select({}),
    a: () => ui.set({allocated: !ui.allocated}), v: () => ui.set({view: 1 - ui.view}), z: () => ui.set({overview: !ui.overview}),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function onPointer(event) {
  const target = ui.map.targetAt(event.offsetX, event.offsetY), row = ui.map.rowAt(event.offsetY), tip = $("tip");
  if (event.type === "click") {
    ui.select({value: target?.value, row: !target?.value && event.offsetY > HEADER && row < ui.model.rows.length ? row : undefined});
  }
  tip.hidden = !target;
  $("map").style.cursor = target?.value ? "pointer" : "";
  if (!target) return;
  tip.textContent = target.text ?? `${target.value.name}, ${ui.model.whereIs(target.value)}`;
  Object.assign(tip.style, {left: event.clientX + 12 + "px", top: event.clientY + 16 + "px"});
}

// The address may end in #function=N&step=N, so that a teacher can link to a step.
function start() {
  const sources = [...$("reports").children], asked = new URLSearchParams(location.hash.slice(1));
  if (sources.length === 0) return $("reports").append(el("p", {}, "The input has no machine functions."));
  $("reports").hidden = true;
  $("app").hidden = false;
  $("function").append(...sources.map(source => el("option", {}, source.dataset.title)));
  $("function").selectedIndex = sources[asked.get("function") - 1] ? asked.get("function") - 1 : 0;
  $("function").onchange = event => { ui.pause(); ui.open(event.target.selectedIndex); event.target.blur(); };
  const clicks = {first: () => ui.go(0), back: () => ui.go(ui.model.done - 1), next: () => ui.forward(1), last: () => ui.go(Infinity), play: () => ui.play()};
  for (const [id, onclick] of Object.entries(clicks)) $(id).onclick = onclick;
  for (const [id, choice] of [["code", i => ({allocated: i === 1})], ["view", view => ({view})], ["zoom", i => ({overview: i === 1})]]) {
    [...$(id).children].forEach((button, i) => { button.onclick = () => ui.set(choice(i)); });
  }
  $("slider").oninput = event => ui.go(Number(event.target.value));
  $("map").onclick = $("map").onmousemove = onPointer;
  $("map").onmouseleave = () => { $("tip").hidden = true; };
  $("scroller").onscroll = window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => ui.draw();
  document.onkeydown = onKey;
  ui.open($("function").selectedIndex, parseInt(asked.get("step")));
}

start();
