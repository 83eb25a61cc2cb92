// The panel that describes the chosen value or line.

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

// A paragraph of the first few links of a list.
function links(label, list, link) {
  const most = 24, separated = list.slice(0, most).flatMap((item, i) => i > 0 ? [", ", link(item)] : [link(item)]);
  return list.length > 0 && el("p", {}, label, separated, list.length > most && ", …");
}

// The spills of a value, or of the register that it is part of.
function describeSpills(ui, value) {
  const model = ui.model, most = 4, line = row => rowLink(ui, row);
  const overlaps = v => v.lane < value.lane + value.width && value.lane < v.lane + v.width;
  const spilled = value.spill ? [value] : model.families.get(value.family).filter(v => v.spill && overlaps(v));
  const parts = spilled.slice(0, most).flatMap((v, i) => [
    el("p", {}, el("b", {className: "missed"}, `${v.name} is ${model.whereIs(v, undefined, model.homes[v.index])}.`)),
    links("Stored before line ", [...new Set(v.spill.stores)], line),
    links("Reloaded before line ", [...new Set(v.spill.reloads)], line),
    v.spill.why !== spilled[i - 1]?.spill.why && el("p", {}, v.spill.why)]);
  return [...parts, spilled.length > most && el("p", {className: "quiet"}, `And ${counted(spilled.length - most, "more dword")}.`)];
}

function describeValue(ui, v) {
  const model = ui.model, holding = v.holds?.find(h => h.name === ui.name), name = holding?.name ?? v.name;
  const rows = v.rows.filter((row, i) => i === 0 || model.rows[row].line !== model.rows[v.rows[i - 1]].line);
  const steps = model.steps.flatMap((step, i) => step.value === v.index || step.moves?.some(m => m.value === v.index) ? [i + 1] : []);
  const others = [v.family, ...v.aliases ?? []].filter(other => other !== (holding?.name ?? v.family));
  return [
    el("p", {}, valueButton(ui, v, name), v.variable && ` (${v.variable})`, `: ${32 * (holding ?? v).width} bits, `, el("b", {}, model.whereIs(v, holding))),
    others.length > 0 && el("p", {}, "Shares registers with " + others.join(", ")),
    links("Lines ", rows, row => rowLink(ui, row)),
    links("Steps ", steps, n => button("link", "to step " + n, () => ui.go(n), String(n))),
    ...describeSpills(ui, v),
    ...v.hint >= 0 ? hintPath(ui, v.hint) : []];
}

function describeLive(ui, row) {
  const model = ui.model, most = 40;
  const live = model.liveAt(row).sort((a, b) => (a.view !== ui.view) - (b.view !== ui.view) || b.width - a.width);
  const item = v => el("li", {}, valueButton(ui, v, v.name), v.variable && ` (${v.variable})`, " " + model.whereIs(v));
  const needs = model.views.flatMap(view => view.banks).filter(bank => bank.demand[row] > 0).map(bank => counted(bank.demand[row], bank.name));
  return [
    el("p", {className: "quiet"}, live.length > 0 ? "Live here: " + needs.join(", ") : "Nothing is live here."),
    el("ul", {id: "live"}, live.slice(0, most).map(item), live.length > most && el("li", {className: "quiet"}, `and ${live.length - most} more`))];
}

function describeSeal(ui, {text, since}) {
  return el("p", {}, el("b", {}, "Sealed: "), withNames(ui, text, since), since > 0 && [", since ", rowLink(ui, since, "line ")],
    ". No vector move, spill or reload may go before this line.");
}

function describeRow(ui, index) {
  const row = ui.model.rows[index], hint = ui.model.hints.findIndex(h => h.row === index), note = text => el("p", {className: "quiet"}, text);
  return [
    row.source && note(`Line ${row.line} of the source`), row.source && el("pre", {}, row.source),
    note(row.source || row.label ? "MIR" : "Line " + row.line), el("pre", {}, withNames(ui, row.text, index)),
    row.after && note("Allocated"), row.after && el("pre", {}, row.after.join("\n")),
    row.sealed && describeSeal(ui, row.sealed),
    ...hint >= 0 ? hintPath(ui, hint) : [],
    ...describeLive(ui, index)];
}

function showSelection(ui) {
  const nodes = ui.value ? describeValue(ui, ui.value) : ui.row !== undefined ? describeRow(ui, ui.row)
    : [el("p", {className: "quiet"}, "Click a value, a bar or a line, or choose a line with ↑ and ↓.")];
  $("selection").replaceChildren(...nodes.filter(Boolean));
}
