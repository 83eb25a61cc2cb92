// The header and the side panels. Text from the input becomes text nodes only.

const $ = id => document.getElementById(id);

// Makes an element. Strings among the children stay text.
function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat(2).filter(child => child !== undefined && child !== false));
  return node;
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

// Makes something that a click or the keyboard can choose. Panels are made anew at each
// change, so the key lets the focus find its successor.
function button(className, key, choose, ...children) {
  const node = el("button", {className: "plain " + className, onclick: event => { event.stopPropagation(); choose(); }}, ...children);
  node.dataset.key = key;
  return node;
}

function valueButton(ui, value, name) {
  const node = button("name", `${name} ${value.index}`, () => ui.select({value, name}), name);
  node.style.setProperty("--hue", hueOf(value));
  return node;
}

// Splits text so that each value's name is coloured, and selects the value.
function withNames(ui, text, row) {
  return text.split(/(%[\w-]+(?:\.sub[\w-]+)?(?:#\d+)?)/).map((part, i) => {
    const value = i % 2 === 1 && ui.model.valueNamed(part, row);
    if (!value) return part;
    const node = valueButton(ui, value, part);
    node.classList.toggle("chosen", row !== undefined && value === ui.value);
    return node;
  });
}

function sentence(ui, step) {
  const space = step.text.indexOf(" ");
  return [el("span", {className: "verb " + step.kind}, step.text.slice(0, space)), ...withNames(ui, step.text.slice(space))];
}

function rowLink(ui, row, prefix = "") {
  const {line, text} = ui.model.rows[row];
  return button("link", "row " + row, () => ui.show(row), line ? prefix + line : text);
}

function showFigures(ui) {
  const {report, views, rows} = ui.model;
  const figure = (value, rest, title = "") => el("span", {title}, el("b", {}, String(value)), " " + rest);
  const figures = [el("span", {}, report.target)];
  if (report.allocated) {
    for (const b of report.banks.filter(b => b.used > 0 || b.bank === "vgpr")) {
      const node = figure(b.used, `of ${b.ceiling} ${b.bank.toUpperCase()}s`, `The ceiling is set by ${b.set_by}.`);
      const view = b.bank === "sgpr" ? 1 : 0, bank = views[view]?.banks.find(other => other.name.toLowerCase() === b.bank);
      if (bank && b.peak > 0) {
        const row = ui.model.peakOf(bank), where = rows[row].line ? "line " + rows[row].line : rows[row].text;
        node.append(", ", button("link peak", "peak " + b.bank, () => ui.show(row, view), `peak ${b.peak} at ${where}`));
      }
      figures.push(node);
    }
    for (const [n, noun] of [[report.occupancy, "wave"], [report.copies, "move"], [report.spills, "spill"]]) {
      figures.push(figure(n, n === 1 ? noun : noun + "s"));
    }
  }
  $("figures").replaceChildren(...figures);
}

// What the reader must not miss: trouble in any function, warnings, and what the hints cost.
function showNotices(ui) {
  const {report, hints} = ui.model, most = 2, notices = [];
  const notice = (kind, label, ...rest) => notices.push(el("p", {}, el("b", {className: kind}, label + " "), ...rest));
  const some = (list, noun, add) => {
    list.slice(0, most).forEach(add);
    if (list.length > most) notices.at(-1).append(el("span", {className: "quiet"}, ` And ${counted(list.length - most, "more " + noun)}.`));
  };
  const troubled = [...$("reports").children].map((source, index) => ({...source.dataset, index})).filter(f => f.trouble && f.index !== ui.index);
  some(troubled, "function", f => notice("refused", `Error (${f.trouble})`, "in ", button("link", "function " + f.index, () => ui.choose(f.index), f.title), "."));
  if (!report.allocated) notice("refused", "Error:", "this function was not allocated.");
  some(report.hints.map((hint, i) => ({...hint, row: hints[i]?.row})).filter(h => h.status === "refused"), "hint", h =>
    notice("refused", "Refused:", `the strict hint to ${h.wanted} on `, h.row ? rowLink(ui, h.row, "line ") : "line " + h.line, `: ${h.reason}.`));
  some(report.warnings, "warning", w => notice("missed", "Warning:", `line ${w.line}: ${w.text}.`));
  if (report.unhinted && report.allocated) {
    const changes = [["vgprs", "VGPRs"], ["agprs", "AGPRs"], ["occupancy", "waves"], ["copies", "moves"], ["spills", "spills"]]
      .filter(([key]) => report[key] !== report.unhinted[key]).map(([key, noun]) => `${noun} ${report[key]} (${report.unhinted[key]} without)`);
    notice("", "Cost of the hints:", changes.join(", ") || "none", ".");
  }
  const next = report.next_step;
  if (next) notice("", "Occupancy:", `limited by ${report.limited_by.text}. ${next.text}${next.tried && ": " + next.tried}.`);
  $("notices").replaceChildren(...notices);
}

function showHints(ui) {
  const {report, hints} = ui.model, rank = {refused: 0, missed: 1, placed: 2};
  const order = report.hints.map((_, i) => i).sort((a, b) => rank[report.hints[a].status] - rank[report.hints[b].status]);
  $("hints-panel").hidden = order.length === 0;
  $("hints").replaceChildren(el("div", {}, order.map(i => {
    const hint = report.hints[i];
    return button("", "hint " + i, () => hints[i] && ui.show(hints[i].row, ui.model.wanted(hint)?.view),
      el("b", {className: hint.status}, hint.status), el("code", {}, `${hint.variable || hint.value} → ${hint.wanted}`),
      el("span", {className: "quiet"}, ` ${hint.strict ? "strict" : "advisory"}, line\u00a0${hint.line}`));
  })));
}

function showSteps(ui) {
  const {steps, done} = ui.model, shown = 7, first = Math.max(0, Math.min(done - 4, steps.length - shown));
  $("steps").replaceChildren(...steps.slice(first, first + shown).map((step, i) => {
    const n = first + i + 1, className = n === done ? "now" : n > done ? "later" : "", [verb] = sentence(ui, step);
    const words = [el("span", {className: "quiet"}, n + " "), verb, step.text.slice(verb.textContent.length)];
    return el("li", {className}, button("", "step " + n, () => ui.go(n), ...words));
  }));
}

// Draws the blocks near the current one: jumps forward bend right, and loops bend left.
function showFlow(ui, current) {
  const {blocks} = ui.model, first = Math.max(0, current - 30), near = blocks.slice(first, current + 31);
  const left = 42, width = 160, gap = 18, boxes = [], nodes = [];
  let y = 8;
  near.forEach((block, i) => {
    const exec = block.exec.slice(0, 3).map(op => "exec ← " + op.replace(/_B(32|64)|_term/g, "").slice(0, 19)), height = 22 + 13 * exec.length;
    const node = svg("g", {class: first + i === current ? "now" : ""}, svg("rect", {x: left, y, width, height, rx: 5}),
      svg("text", {x: left + width / 2, y: y + 15}, block.name + (block.depth > 0 ? ` · loop depth ${block.depth}` : "")),
      ...exec.map((text, k) => svg("text", {class: "exec", x: left + width / 2, y: y + 28 + 13 * k}, text)));
    node.onclick = () => ui.show(block.row);
    nodes.push(node);
    boxes.push({top: y, bottom: y + height});
    y += height + gap;
  });
  near.forEach((block, i) => {
    for (const k of block.succs.map(succ => succ - first)) {
      const from = boxes[i].bottom, to = boxes[k]?.top ?? (k < 0 ? -gap : y + gap), x = k > i ? left + width : left;
      const bend = x + (k > i ? 1 : -1) * Math.min(52, 22 + 9 * Math.abs(k - i));
      const d = k === i + 1 ? `M${left + width / 2} ${from}V${to}` : `M${x} ${from - 6}C${bend} ${from - 6} ${bend} ${to + 6} ${x} ${to + 6}`;
      nodes.push(svg("path", {d, class: k > i ? "" : "back", "marker-end": "url(#arrow)"}));
    }
  });
  const arrow = svg("marker", {id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto"}, svg("path", {d: "M0 0L8 4L0 8z"}));
  $("flow").replaceChildren(svg("svg", {width: 2 * left + width, height: y - gap + 8}, arrow, ...nodes));
  $("flow").scrollTop = boxes[current - first].top - 150;
}
