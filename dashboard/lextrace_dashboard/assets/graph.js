const SVG = "http://www.w3.org/2000/svg";
const SMALLEST_READABLE = 0.95; // The smallest text is then over 10 px high.

function element(name, className, text = "") {
  return Object.assign(document.createElement(name), { className, textContent: text });
}

function draw({ svg: source, labels }) {
  const box = element("div", "lx-graph");
  const parsed = new DOMParser().parseFromString(source, "image/svg+xml");
  if (parsed.querySelector("parsererror")) {
    box.append(element("p", "lx-graph-failed", labels.failed));
    return box;
  }
  const svg = document.importNode(parsed.documentElement, true);
  const { width, height } = svg.viewBox.baseVal;
  svg.removeAttribute("height");
  const canvas = element("div", "lx-graph-canvas");
  canvas.append(svg);

  const scale = (factor) => (svg.style.width = `${svg.getBoundingClientRect().width * factor}px`);
  const fit = (floor) => {
    const tallest = Math.min(width * 1.1, (width * 600) / height);
    svg.style.width = `max(${width * floor}px, min(100%, ${tallest}px))`;
  };
  fit(SMALLEST_READABLE);

  const tools = element("div", "lx-graph-tools");
  for (const [sign, label, act] of [
    ["+", labels.larger, () => scale(1.3)],
    ["−", labels.smaller, () => scale(1 / 1.3)],
    ["⤢", labels.fit, () => fit(0)],
  ]) {
    tools.append(Object.assign(element("button", "", sign), { title: label, ariaLabel: label, onclick: act }));
  }
  box.append(tools, canvas);
  return box;
}

// A large graph opens on its selected or marked step, not on its corner.
function centre(box) {
  const canvas = box.querySelector(".lx-graph-canvas");
  const node = canvas?.querySelector(".selected") ?? canvas?.querySelector("[data-mark]");
  if (!node) return;
  const [inner, outer] = [node, canvas].map((part) => part.getBoundingClientRect());
  canvas.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  if (inner.bottom > outer.bottom) canvas.scrollTop += inner.bottom - outer.bottom + 40;
}

export default function ({ data, parentElement }) {
  let box = parentElement.querySelector(".lx-graph");
  // Redrawing an unchanged graph would lose the reader's zoom and place.
  const isNew = box?.source !== data.svg;
  if (isNew) {
    box?.remove();
    box = Object.assign(draw(data), { source: data.svg });
    parentElement.append(box);
  }
  for (const node of box.querySelectorAll("g.node")) {
    const id = node.dataset.node;
    node.classList.toggle("selected", id === data.selected);
    if (!Object.hasOwn(data.targets, id)) continue;
    if (!node.parentNode.matches("a[data-view]")) {
      const link = document.createElementNS(SVG, "a");
      link.setAttribute("data-view", "");
      node.replaceWith(link);
      link.append(node);
      node.removeAttribute("tabindex"); // The link takes the keyboard's focus in its place.
      node.removeAttribute("role");
    }
    node.parentNode.setAttribute("href", data.targets[id]);
  }
  if (isNew) requestAnimationFrame(() => centre(box));
}
