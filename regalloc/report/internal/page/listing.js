// The code, and the source beside it. Only the lines in sight are made.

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
    node.classList.toggle("sealed", Boolean(row.sealed) && ui.view === 0);
    node.classList.toggle("lit", ui.litRows.has(i));
    node.classList.toggle("chosen", ui.row === i);
    for (const name of node.querySelectorAll("button")) name.tabIndex = -1; // the selection has them for the keyboard
    node.classList.toggle("comment", row.text[0] === ";");
    Object.assign(node.style, {top: top + "px", height: height + "px", lineHeight: height + "px"});
    nodes.push(node);
  }
  Object.assign($("listing").style, {top: HEADER + "px", left: ui.listingX + "px", width: ui.listingWidth + "px"});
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

const SOURCE_LINE_HEIGHT = 20;

// For each line of the source, the row that needs the most registers of a view.
function busiestRows(model, view) {
  const rows = new Map();
  model.rows.forEach(({origin}, row) => {
    if (origin && (!rows.has(origin) || model.needAt(view, row) > model.needAt(view, rows.get(origin)))) rows.set(origin, row);
  });
  return rows;
}

function showSource(ui) {
  const {model, view} = ui, {first, lines} = model.source, pane = $("source"), rows = ui.busiest[view];
  const banks = model.views[view].banks, ceiling = banks.reduce((n, bank) => n + bank.ceiling, 0);
  const peak = banks.reduce((n, bank) => n + ui.map.peaks.get(bank), 0);
  const lit = new Set([...ui.litRows].map(row => model.rows[row].origin));
  const top = Math.floor(pane.scrollTop / SOURCE_LINE_HEIGHT), count = Math.ceil(pane.clientHeight / SOURCE_LINE_HEIGHT) + 1;
  $("source-title").textContent = `Source, with the ${model.views[view].name} registers live at each line`;
  Object.assign($("source-lines").style, {height: lines.length * SOURCE_LINE_HEIGHT + "px", paddingTop: top * SOURCE_LINE_HEIGHT + "px"});
  $("source-lines").replaceChildren(...lines.slice(top, top + count).map((text, i) => {
    const number = first + top + i, row = rows.get(number), need = el("span", {className: "need"});
    const node = el("div", {}, el("span", {}, String(number)), need, text.slice(0, 400));
    node.classList.toggle("lit", lit.has(number));
    if (row === undefined) return node;
    need.textContent = model.needAt(view, row);
    need.classList.toggle("over", model.needAt(view, row) > ceiling);
    need.style.setProperty("--share", 100 * model.needAt(view, row) / Math.max(peak, 1) + "%");
    return Object.assign(node, {className: node.className + " has-code", onclick: () => ui.show(row)});
  }));
}

function revealSource(model, row) {
  const pane = $("source"), y = (model.rows[row].origin - model.source.first) * SOURCE_LINE_HEIGHT;
  if (y < pane.scrollTop || y > pane.scrollTop + pane.clientHeight - 2 * SOURCE_LINE_HEIGHT) pane.scrollTop = y - pane.clientHeight / 3;
}
