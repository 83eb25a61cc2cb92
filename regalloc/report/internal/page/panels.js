// The listing and the side panels. Text from the input becomes text nodes only.

const $ = id => document.getElementById(id);

// Makes an element. Strings among the children stay text.
function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(child => child !== undefined && child !== false));
  return node;
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

// Splits text so that each value's name is coloured, and selects the value.
function withNames(ui, text, row) {
  return text.split(/(%[\w-]+(?:\.sub[\w-]+)?(?:#\d+)?)/).map((part, i) => {
    const value = i % 2 === 1 && ui.model.valueNamed(part, row);
    if (!value) return part;
    const node = el("span", {className: "name", onclick: event => { event.stopPropagation(); ui.select({value}); }}, part);
    node.classList.toggle("chosen", row !== undefined && value === ui.value);
    node.style.setProperty("--hue", hueOf(value));
    return node;
  });
}

function sentence(ui, step) {
  const space = step.text.indexOf(" ");
  return [el("span", {className: "verb " + step.kind}, step.text.slice(0, space)), ...withNames(ui, step.text.slice(space))];
}

function rowLink(ui, row, prefix = "") {
  const {line, text} = ui.model.rows[row];
  return el("a", {onclick: event => { event.stopPropagation(); ui.reveal(row, true); }}, line ? prefix + line : text);
}

function showFigures({report}) {
  const figure = (value, rest, title = "") => el("span", {title}, el("b", {}, String(value)), " " + rest);
  const figures = [el("span", {}, report.target)];
  if (report.allocated) {
    for (const b of report.banks.filter(b => b.used > 0 || b.bank === "vgpr")) {
      figures.push(figure(b.used, `of ${b.ceiling} ${b.bank.toUpperCase()}s`, `The peak need is ${b.peak}. The ceiling is set by ${b.set_by}.`));
    }
    for (const [n, noun, title] of [[report.occupancy, "wave", report.next_step?.text], [report.copies, "move"], [report.spills, "spill"]]) {
      figures.push(figure(n, n === 1 ? noun : noun + "s", title));
    }
  }
  $("figures").replaceChildren(...figures);
}

function showListing(ui, firstRow, endRow) {
  const nodes = [], height = Math.max(ui.rowHeight, 14), brief = ui.rowHeight < 14;
  let free = -Infinity;
  for (let i = firstRow; i < endRow; i++) {
    const row = ui.model.rows[i], top = i * ui.rowHeight - ui.scroll;
    // The overview shows the labels that fit, and now and then a line between them.
    const toNextLabel = ((ui.model.blocks[row.block + 1]?.row ?? Infinity) - i) * ui.rowHeight;
    if (brief && (row.label ? top < free : top < free + 2 * height || toNextLabel < height)) continue;
    free = top + height;
    const node = el("div", {className: "row", title: row.source ?? "", onclick: () => ui.select({row: i})});
    if (row.label) node.append(row.text);
    else node.append(el("span", {className: "line"}, String(row.line || "")), ...rowText(ui, row, i));
    for (const kind of ["label", "exec"]) node.classList.toggle(kind, row[kind] === true);
    node.classList.toggle("comment", row.text[0] === ";");
    Object.assign(node.style, {top: top + "px", height: height + "px", lineHeight: height + "px"});
    nodes.push(node);
  }
  Object.assign($("listing").style, {top: HEADER + "px", width: ui.listingWidth + "px"});
  $("listing").replaceChildren(...nodes);
}

// The part of an instruction that matters most, and its implicit and memory operands.
function splitMinor(text) {
  const cut = text.search(/, implicit(-def)? (dead )?\$(exec|mode|scc|flat_scr)|, debug-location| :: /);
  return cut < 0 ? [text, ""] : [text.slice(0, cut), text.slice(cut)];
}

function rowText(ui, row, index) {
  if (!ui.allocated) {
    // Where room is short, classes and flags give way to operands. A click shows them.
    const [whole, minor] = splitMinor(row.text.slice(0, 400)), noise = /(?<=%[\w.]+):\w+|\b(nofpexcept|nnan|ninf|nsz|arcp|contract|afn|reassoc|nuw|nsw|killed) /g;
    const major = ui.textWidth > ui.listingWidth + 60 && /^[^;"]*$/.test(whole) ? whole.replace(noise, "") : whole;
    return [...withNames(ui, major, index), el("span", {className: "minor"}, minor)];
  }
  const after = (row.after ?? []).slice(0, 4).map(text => splitMinor(text)[0].replace(/\b(renamable|killed) /g, ""));
  if (after.length === 0) return [el("span", {className: "minor"}, "(no code needed)")];
  const badge = row.after.length > 1 ? [el("span", {className: "added", title: "Click to see each instruction"}, "+" + (row.after.length - 1))] : [];
  return [...badge, after.join("  ·  ")];
}

function hintPath(ui, index) {
  const hint = ui.model.report.hints[index], rows = ui.model.hints[index];
  const outcome = link => hint.status !== "placed" ? " would follow to " : link.followed ? " follows to " : " cannot follow to ";
  const links = hint.path.slice(0, 50).map((link, k) => el("li", {},
    withNames(ui, `${link.value}${outcome(link)}${link.wanted}, from ${link.from} by ${link.via} on `), rowLink(ui, rows.path[k], "line ")));
  if (hint.path.length > links.length) links.push(el("li", {className: "quiet"}, `and ${hint.path.length - links.length} more`));
  return [
    el("p", {}, withNames(ui, `${hint.strict ? "Strict" : "Advisory"} hint of ${hint.value} to ${hint.wanted} on `), rowLink(ui, rows.row, "line "), ": ",
      el("b", {className: hint.status}, hint.status), hint.reason && withNames(ui, `: ${hint.reason}.`)),
    el("ul", {}, links, (hint.differences ?? []).map(text => el("li", {}, withNames(ui, text))))];
}

function describeValue(ui, v) {
  const model = ui.model, most = 24, separated = nodes => nodes.flatMap((node, i) => i > 0 ? [", ", node] : [node]);
  const rows = v.rows.filter((row, i) => i === 0 || model.rows[row].line !== model.rows[v.rows[i - 1]].line);
  const steps = model.steps.flatMap((step, i) => step.value === v.index || step.moves?.some(m => m.value === v.index) ? [i + 1] : []);
  const some = (label, list, link) => list.length > 0 && el("p", {}, label, separated(list.slice(0, most).map(link)), list.length > most && ", …");
  return [
    el("p", {}, withNames(ui, v.name), `: ${32 * v.width} bits, `, el("b", {}, model.whereIs(v))),
    v.aliases && el("p", {}, "Also holds " + v.aliases.join(", ")),
    some("Lines ", rows, row => rowLink(ui, row)),
    some("Steps ", steps, n => el("a", {onclick: () => ui.go(n)}, String(n))),
    ...v.hint >= 0 ? hintPath(ui, v.hint) : []];
}

function describeRow(ui, index) {
  const row = ui.model.rows[index], hint = ui.model.hints.findIndex(h => h.row === index), note = text => el("p", {className: "quiet"}, text);
  return [
    row.source && note(`Line ${row.line} of the source`), row.source && el("pre", {}, row.source),
    note(row.source || row.label ? "MIR" : "Line " + row.line), el("pre", {}, withNames(ui, row.text, index)),
    row.after && note("Allocated"), row.after && el("pre", {}, row.after.join("\n")),
    row.sealed && note("Sealed: no vector move, spill or reload may go before this line."),
    ...hint >= 0 ? hintPath(ui, hint) : []];
}

function showSelection(ui) {
  const nodes = ui.value ? describeValue(ui, ui.value) : ui.row !== undefined ? describeRow(ui, ui.row)
    : [el("p", {className: "quiet"}, "Click a value, a bar or a line.")];
  $("selection").replaceChildren(...nodes.filter(Boolean));
}

function showHints(ui) {
  const {report, hints} = ui.model, rank = {refused: 0, missed: 1, placed: 2};
  const order = report.hints.map((_, i) => i).sort((a, b) => rank[report.hints[a].status] - rank[report.hints[b].status]);
  $("hints-panel").hidden = order.length === 0;
  $("hints").replaceChildren(el("div", {}, order.map(i => {
    const hint = report.hints[i], onclick = () => { if (hints[i]) { ui.select({row: hints[i].row}); ui.reveal(hints[i].row, true); } };
    return el("p", {onclick}, el("b", {className: hint.status}, hint.status), el("code", {}, `${hint.value} → ${hint.wanted}`),
      el("span", {className: "quiet"}, ` ${hint.strict ? "strict" : "advisory"}, line ${hint.line}`));
  })));
}

function showSteps(ui) {
  const {steps, done} = ui.model, shown = 9, first = Math.max(0, Math.min(done - 6, steps.length - shown));
  $("steps").replaceChildren(...steps.slice(first, first + shown).map((step, i) => {
    const n = first + i + 1, className = n === done ? "now" : n > done ? "later" : "", [verb] = sentence(ui, step);
    return el("li", {className, title: step.text, onclick: () => ui.go(n)}, el("span", {className: "quiet"}, n + " "), verb, step.text.slice(verb.textContent.length));
  }));
}

// Draws the blocks near the current one: jumps forward bend right, and loops bend left.
function showFlow(ui, current) {
  const {blocks} = ui.model, first = Math.max(0, current - 30), near = blocks.slice(first, current + 31);
  const left = 56, width = 160, gap = 18, boxes = [], nodes = [];
  let y = 8;
  near.forEach((block, i) => {
    const exec = block.exec.slice(0, 3).map(op => "exec ← " + op.replace(/_B(32|64)|_term/g, "").slice(0, 19)), height = 22 + 13 * exec.length;
    const node = svg("g", {class: first + i === current ? "now" : ""}, svg("rect", {x: left, y, width, height, rx: 5}),
      svg("text", {x: left + width / 2, y: y + 15}, block.name + (block.depth > 0 ? ` · loop depth ${block.depth}` : "")),
      ...exec.map((text, k) => svg("text", {class: "exec", x: left + width / 2, y: y + 28 + 13 * k}, text)));
    node.onclick = () => { ui.select({row: block.row}); ui.reveal(block.row, true); };
    nodes.push(node);
    boxes.push({top: y, bottom: y + height});
    y += height + gap;
  });
  near.forEach((block, i) => {
    for (const k of block.succs.map(succ => succ - first)) {
      const from = boxes[i].bottom, to = boxes[k]?.top ?? (k < 0 ? -gap : y + gap), x = k > i ? left + width : left;
      const bend = x + (k > i ? 1 : -1) * Math.min(68, 22 + 9 * Math.abs(k - i));
      const d = k === i + 1 ? `M${left + width / 2} ${from}V${to}` : `M${x} ${from - 6}C${bend} ${from - 6} ${bend} ${to + 6} ${x} ${to + 6}`;
      nodes.push(svg("path", {d, class: k > i ? "" : "back", "marker-end": "url(#arrow)"}));
    }
  });
  const arrow = svg("marker", {id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto"}, svg("path", {d: "M0 0L8 4L0 8z"}));
  $("flow").replaceChildren(svg("svg", {width: 2 * left + width, height: y - gap + 8}, arrow, ...nodes));
  $("flow").scrollTop = boxes[current - first].top - 150;
}
