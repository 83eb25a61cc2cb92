// The interference graph of a small function, coloured as far as the steps have gone.

function showGraph(ui) {
  const {model} = ui, size = 270, middle = size / 2, ring = middle - 34;
  const values = model.values.filter(v => v.view === ui.view && !v.spilled && model.places[v.index] !== ABSENT);
  $("graph-panel").hidden = !model.edges || values.length === 0;
  if ($("graph-panel").hidden) return;

  const angles = new Map(values.map((v, i) => [v.index, 2 * Math.PI * i / values.length]));
  const at = (index, radius = ring) => ({x: middle + radius * Math.sin(angles.get(index)), y: middle - radius * Math.cos(angles.get(index))});
  const current = ui.value?.index ?? model.step?.value, radius = Math.min(15, 2.8 * ring / values.length);
  const edges = model.edges.filter(ends => ends.every(end => angles.has(end))).map(ends => {
    const [from, to] = ends.map(end => at(end));
    return svg("line", {x1: from.x, y1: from.y, x2: to.x, y2: to.y, class: ends.includes(current) ? "now" : ""});
  });
  const nodes = values.map(v => {
    const place = model.places[v.index], isPlaced = place >= 0 && place < MEMORY;
    const centre = at(v.index), label = at(v.index, ring + radius + 10);
    const node = svg("g", {class: v.index === current ? "now" : ""}, svg("title", {}, `${v.name}, ${model.whereIs(v)}`),
      svg("circle", {cx: centre.x, cy: centre.y, r: radius, class: isPlaced ? "placed" : ""}),
      svg("text", centre, isPlaced ? model.spell(v.view, place) : ""), svg("text", label, v.name));
    node.style.setProperty("--hue", hueOf({hue: place}));
    node.onclick = () => ui.select({value: v});
    return node;
  });
  $("graph").replaceChildren(svg("svg", {viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": "Interference graph"}, ...edges, ...nodes));
}
