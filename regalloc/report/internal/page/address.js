// The address holds the whole view, so that a link, a reload and Back all lead to it.

const address = {
  // Browsers ignore a page that changes its address too often.
  PAUSE: 100,
  timer: undefined, isStale: false, isLoading: false,

  of(ui) {
    const fields = {function: ui.index + 1, step: ui.model.done, row: ui.row, value: ui.value?.index, name: ui.value && ui.name};
    Object.assign(fields, {view: ui.model.views[ui.view]?.name, code: ui.allocated ? "allocated" : undefined, zoom: ui.overview ? "overview" : undefined});
    return "#" + new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
  },

  save(ui) {
    if (this.isLoading || this.of(ui) === location.hash) return;
    this.isStale = this.timer !== undefined;
    if (this.isStale) return;
    const isPassing = ui.player || $("slider").matches(":active");
    history[isPassing ? "replaceState" : "pushState"](null, "", this.of(ui));
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (this.isStale) this.save(ui);
    }, this.PAUSE);
  },

  // Without a function in the address, the first that has trouble is shown.
  async load(ui) {
    const asked = new URLSearchParams(location.hash.slice(1)), sources = [...$("reports").children];
    const number = key => parseInt(asked.get(key));
    const index = sources[number("function") - 1] ? number("function") - 1 : Math.max(0, sources.findIndex(s => s.dataset.trouble));
    this.isStale = false;
    ui.pause();
    if (index !== ui.index && !await ui.open(index)) return;

    const model = ui.model;
    const row = asked.has("row") ? number("row") : model.rows.findIndex(r => r.line === number("line"));
    const view = model.views.findIndex(v => v.name === asked.get("view"));
    this.isLoading = true;
    Object.assign(ui, {allocated: asked.get("code") === "allocated", overview: asked.get("zoom") === "overview"});
    Object.assign(ui, {row: model.rows[row] ? row : undefined, value: model.values[number("value")], name: asked.get("name") ?? undefined});
    ui.go(Number.isInteger(number("step")) ? number("step") : Infinity);
    if (view >= 0) ui.view = view;
    if (ui.row !== undefined || view >= 0) ui.refresh(ui.row ?? ui.value?.rows[0]);
    this.isLoading = false;
  },
};
