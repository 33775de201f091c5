"use strict";

function add(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const kindOf = (label) => (label[0] === "R" ? "review" : "attribute");

function drawGraph(svg, { labels, weights, edges }, texts) {
  svg.setAttribute("viewBox", "-150 -150 300 300");
  const radius = labels.length > 1 ? 126 : 0;
  const places = labels.map((_, at) => {
    const angle = (2 * Math.PI * at) / labels.length;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
  edges.forEach((row, one) =>
    row.slice(0, one).forEach((words, other) => {
      if (!words) return;
      const bend = places[one].map((value, axis) => 0.3 * (value + places[other][axis]));
      const cited = weights[one] !== null || weights[other] !== null;
      const edge = add(svg, "path", {
        d: `M${places[one]}Q${bend} ${places[other]}`,
        class: cited ? "edge near" : "edge",
        "stroke-width": Math.min(4, 0.7 * Math.sqrt(words) + 0.3),
        "data-node": `${one} ${other}`,
      });
      add(edge, "title", {}, `${labels[other]} and ${labels[one]} share ${words}`);
    }),
  );
  labels.forEach((label, at) => {
    const size = 14 + 7 * (weights[at] ?? 0);
    const node = add(svg, "g", {
      class: `node ${kindOf(label)} ${weights[at] === null ? "" : "filled"}`,
      transform: `translate(${places[at]})`,
      "data-node": at,
    });
    add(node, "rect", { x: -size, y: -size, width: 2 * size, height: 2 * size, rx: label[0] === "R" ? size : 5 });
    add(node, "text", {}, label);
    add(node, "title", {}, texts[at]);
  });
}

function drawHeat(figure, { labels, heat }, layer) {
  const svg = figure.querySelector("svg");
  const [margin, cell, most] = [30, 270 / Math.max(labels.length, 6), Math.max(...heat[layer].flat())];
  svg.replaceChildren();
  svg.setAttribute("viewBox", "0 0 300 300");
  labels.forEach((label, row) => {
    const [middle, named] = [margin + (row + 0.5) * cell, { class: kindOf(label), "data-node": row }];
    add(svg, "text", { ...named, x: margin / 2 - 2, y: middle }, label);
    add(svg, "text", { ...named, transform: `translate(${middle} ${margin / 2 - 2}) rotate(-90)` }, label);
    heat[layer][row].forEach((value, column) => {
      const square = add(svg, "rect", {
        x: margin + column * cell,
        y: margin + row * cell,
        width: cell - 1.5,
        height: cell - 1.5,
        rx: 2,
        class: value ? "warm" : "cold",
        "fill-opacity": value ? 0.1 + (0.9 * value) / most : 1,
        "data-node": `${row} ${column}`,
      });
      add(square, "title", {}, `${label} attends to ${labels[column]}: ${(value / 1000).toFixed(3)}`);
    });
  });
  figure.querySelector("output").value = most
    ? `The strongest colour is ${(most / 1000).toFixed(2)}.`
    : "None of these nodes attends to another.";
  figure.querySelectorAll("button").forEach((button, at) => (button.ariaPressed = at === layer));
}

// Pointing at a node, an edge or a square lights up the same nodes in the list and in both figures.
function light(entry, target) {
  const pointed = target?.closest("[data-node]")?.dataset.node.split(" ") ?? [];
  for (const element of entry.querySelectorAll("[data-node]")) {
    const own = element.dataset.node.split(" ");
    const [fewer, more] = own.length < pointed.length ? [own, pointed] : [pointed, own];
    element.classList.toggle("lit", pointed.length > 0 && fewer.every((node) => more.includes(node)));
  }
}

function draw(entry) {
  const figures = entry.querySelector(".figures");
  if (!figures) return;
  const [drawing, heat] = [JSON.parse(figures.dataset.drawing), figures.querySelector(".heat")];
  const texts = drawing.labels.map((_, at) => entry.querySelector(`li[data-node="${at}"] .text`).textContent);
  drawGraph(figures.querySelector(".graph svg"), drawing, texts);
  drawHeat(heat, drawing, 0);
  heat.querySelectorAll("button").forEach((button, layer) => (button.onclick = () => drawHeat(heat, drawing, layer)));
  entry.onpointerover = (event) => light(entry, event.target);
  entry.onpointerleave = () => light(entry, null);
}

const fold = (text) => text.normalize("NFKC").toLowerCase();
const entries = [...document.querySelectorAll(".entries details")].map((entry) => {
  entry.addEventListener("toggle", () => draw(entry), { once: true });
  const texts = [...entry.querySelectorAll(".text")].filter((text) => !text.closest("li") || text.closest(".cited"));
  return [entry, fold(texts.map((text) => text.textContent).join("\n"))];
});

function filter() {
  const words = fold(document.querySelector("#search").value).split(/\s+/);
  const status = document.querySelector("[name=status]:checked").value;
  for (const [entry, text] of entries) {
    entry.hidden = (status && entry.dataset.status !== status) || !words.every((word) => text.includes(word));
  }
  const found = entries.filter(([entry]) => !entry.hidden).length;
  document.querySelector("#found").textContent = found < entries.length ? `${found} of ${entries.length} match.` : "";
}

document.querySelector(".controls")?.addEventListener("input", filter);
