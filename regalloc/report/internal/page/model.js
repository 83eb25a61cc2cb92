// A story, replayed to some step. Package story describes the data.

const TICKS = 1000, WAITING = -1, OUT = -2, ABSENT = -3, MEMORY = 2048, VCC = 106;

async function inflate(base64) {
  const bytes = atob(base64), array = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) array[i] = bytes.charCodeAt(i);
  return new Response(new Blob([array]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// The first part is the entry. The others continue the lists of its story.
async function unpack(parts) {
  const [entry, ...rest] = await Promise.all(parts.split(" ").map(inflate));
  for (const [key, list] of rest.flatMap(Object.entries)) entry.story[key].push(...list);
  return entry;
}

class Model {
  constructor({report, story}) {
    Object.assign(this, {rows: [], blocks: [], views: [], values: [], steps: [], hints: []}, story, {report});
    this.done = 0; // steps
    this.places = this.values.map(v => v.start);
    this.byName = new Map();
    this.families = new Map();
    this.values.forEach((v, index) => {
      v.index = index;
      v.from = v.spans.reduce((t, s) => Math.min(t, s.from), Infinity);
      v.to = v.spans.reduce((t, s) => Math.max(t, s.to), 0);
      for (const name of [v.family, ...v.aliases ?? []]) {
        if (!this.families.has(name)) this.families.set(name, []);
        this.families.get(name).push(v);
      }
      if (!v.spilled) this.byName.set(v.name, v);
    });
    this.homes = [...this.places]; // after the last step
    for (const step of this.steps) for (const move of step.moves ?? []) this.homes[move.value] = move.to;
  }

  // The step that was taken last, if any.
  get step() { return this.steps[this.done - 1]; }

  seek(target) {
    for (; this.done < target; this.done++) {
      for (const move of this.steps[this.done].moves ?? []) {
        move.from = this.places[move.value];
        this.places[move.value] = move.to;
      }
    }
    for (; this.done > target; this.done--) {
      for (const move of [...this.step.moves ?? []].reverse()) this.places[move.value] = move.from;
    }
  }

  // The value that a register of the input belongs to, in a row if one is given.
  valueNamed(name, row) {
    const family = this.families.get(name) ?? this.families.get(name.replace(/\.sub.*/, "")) ?? [];
    const present = family.filter(v => !v.spilled && this.places[v.index] !== ABSENT);
    const holds = v => v.holds?.some(h => h.name === name);
    const inRow = present.filter(v => v.rows.includes(row));
    return inRow.find(holds) ?? (inRow[0]?.fixed ? present.find(holds) : undefined) ?? inRow[0] ?? this.byName.get(name) ?? present.find(holds) ?? present[0];
  }

  // The values that are live during a row, as far as the steps have made them.
  liveAt(row) {
    const from = row * TICKS, to = from + TICKS;
    const exists = v => this.places[v.index] !== ABSENT && !(v.spilled && this.places[v.index] === WAITING);
    return this.values.filter(v => v.from < to && v.to > from && exists(v) && v.spans.some(s => s.from < to && s.to > from));
  }

  // The first row in which a bank is fullest.
  peakOf(bank) { return bank.demand.reduce((best, need, row) => need > bank.demand[best] ? row : best, 0); }

  // How many registers of a view a row needs.
  needAt(view, row) { return this.views[view].banks.reduce((n, bank) => n + bank.demand[row], 0); }

  bankAt(view, place) { return this.views[view].banks.findLast(b => b.first <= place); }

  spell(view, place, width = 1) {
    if (place >= MEMORY) return "mem" + (place - MEMORY);
    if (place === VCC || place === VCC + 1) return width > 1 ? "vcc" : ["vcc_lo", "vcc_hi"][place - VCC];
    const bank = this.bankAt(view, place), n = place - bank.first, letter = bank.name[0].toLowerCase();
    return width > 1 ? `${letter}[${n}:${n + width - 1}]` : letter + n;
  }

  // Where a value is, or a register that it holds.
  whereIs(v, {offset, width} = {offset: 0, width: v.width}, place = this.places[v.index]) {
    if (place >= MEMORY) return `spilled to ${this.spell(v.view, place)}, ${v.view === 0 ? "in scratch memory" : "a lane of a VGPR"}`;
    if (place >= 0) return (v.spill ? "spilled to " : "in ") + this.spell(v.view, place + offset, width);
    if (v.spill && place === WAITING) return "spilled in a later step";
    return {[WAITING]: "waiting for a register", [OUT]: "spilled", [ABSENT]: "not there at this step"}[place];
  }

  // The registers that a hint asks for, if the target has them.
  wanted(hint) {
    for (const [view, {banks}] of this.views.entries()) {
      const bank = banks.find(b => b.name.toLowerCase() === hint.bank), width = hint.bits / 32;
      if (bank && hint.register >= 0 && hint.register + width <= bank.size) return {view, place: bank.first + hint.register, width};
    }
  }

  // Every register that the story of one view touches, in order.
  placesUsed(view) {
    const used = new Set(), add = (place, width) => { for (let i = 0; place >= 0 && i < width; i++) used.add(place + i); };
    for (const v of this.values) if (v.view === view) add(v.start, v.width);
    for (const step of this.steps) {
      if (step.view !== view) continue;
      if (step.value >= 0) add(step.at, this.values[step.value].width);
      for (const move of step.moves ?? []) add(move.to, this.values[move.value].width);
    }
    for (const wanted of this.report.hints.map(h => this.wanted(h))) if (wanted?.view === view) add(wanted.place, wanted.width);
    for (const bank of this.views[view].banks) for (const r of bank.reserved) add(r.first, r.width);
    return [...used].sort((a, b) => a - b);
  }
}
