// Figures: drawing, reading out and saving. Every number was computed before it got here.

const darkColours = new Map(
  Object.entries(JSON.parse(document.getElementById("dark-colours").textContent)),
);
const darkness = matchMedia("(prefers-color-scheme: dark)");
const MOST_SVG_ROWS = 1500;
const TALLEST = 1000;
// How many pixels a pointer may miss a mark by.
const REACH = { mouse: 8, touch: 28 };
let printing = false;

function unpacked(packed, choice) {
  const columns = Object.entries(packed);
  const rows = [];
  for (let place = 0; place < columns[0][1].values.length; place++) {
    if (packed._choice && packed._choice.values[place] !== choice) continue;
    const row = {};
    for (const [name, { values, texts }] of columns) {
      row[name] = texts ? (texts[values[place]] ?? null) : values[place];
    }
    rows.push(row);
  }
  return rows;
}

function writer({ decimals, percent }) {
  if (decimals === null) return (value) => String(value ?? "–");
  const digits = Math.min(decimals, 20);
  const number = new Intl.NumberFormat("en", {
    style: percent ? "percent" : "decimal",
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    signDisplay: "negative",
  });
  return (value) => (value === null ? "–" : number.format(value));
}

// How to write each field that a row has. An interval's two ends are read as one.
function readers(fields, row) {
  const own = fields.filter(({ name }) => name in row);
  const hasEnds = "ci_low" in row && "ci_high" in row;
  return own
    .filter(({ name }) => !(hasEnds && name === "ci_high"))
    .map((field) => {
      const write = writer(field);
      const isText = field.decimals === null;
      if (!hasEnds || field.name !== "ci_low") {
        return { title: field.title, isText, read: (row) => write(row[field.name]) };
      }
      const read = (row) => (row.ci_low === null ? "–" : `${write(row.ci_low)} to ${write(row.ci_high)}`);
      return { title: "interval", isText, read };
    });
}

// The topmost of the nearest marks, or of the shortened names. A finger is wider than a dot.
function nearest(mark, x, y, best) {
  for (const item of mark.items) {
    if (mark.marktype === "group") {
      for (const inner of item.items) nearest(inner, x - (item.x ?? 0), y - (item.y ?? 0), best);
    } else if (item.tooltip || (mark.role?.endsWith("-label") && item.opacity && `${item.text}`.includes("…"))) {
      const isPath = mark.marktype === "line" || mark.marktype === "area";
      const { x1, x2, y1, y2 } = isPath ? { x1: item.x, x2: item.x, y1: item.y, y2: item.y } : item.bounds;
      const distance = Math.hypot(Math.max(x1 - x, 0, x - x2), Math.max(y1 - y, 0, y - y2));
      if (distance <= best.distance) Object.assign(best, { distance, item });
    }
  }
  return best.item;
}

const tooltip = element("dl", { id: "tooltip", role: "tooltip", hidden: true });
document.body.append(tooltip);

function showTooltip(lines, { clientX, clientY }) {
  tooltip.replaceChildren(
    ...lines.flatMap(([title, text]) => [element("dt", {}, title), element("dd", {}, text)]),
  );
  Object.assign(tooltip.style, { left: 0, top: 0 });
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.min(clientX - width / 2, document.documentElement.clientWidth - width - 8);
  // Above the pointer, where a finger does not hide it.
  const top = clientY > height + 24 ? clientY - height - 16 : clientY + 24;
  Object.assign(tooltip.style, { left: `${Math.max(8, left) + scrollX}px`, top: `${top + scrollY}px` });
}

class Figure {
  constructor(node) {
    this.node = node;
    this.holder = node.querySelector(".chart");
    this.picker = node.querySelector("select");
    this.unfold = element("button", { className: "unfold", hidden: true }, "Show all rows");
    this.unfold.onclick = () => {
      this.unfolded = true;
      this.fold();
    };
    this.holder.after(this.unfold);
    // A tap ends in pointerup; a swipe that scrolls the page does not.
    this.holder.onpointerup = (event) => this.point(event);
    this.holder.onpointermove = (event) => event.pointerType === "mouse" && this.point(event);
    this.holder.onpointerleave = (event) => {
      if (event.pointerType === "mouse") tooltip.hidden = true;
    };
    this.numbers = element("details", { className: "numbers" }, element("summary", {}, "Show the numbers"));
    this.numbers.ontoggle = () => this.tabulate();
    this.picker?.addEventListener("change", () => {
      this.unfolded = true;
      this.tabulate();
    });
    const button = (format) =>
      element("button", { onclick: () => this.save(format) }, `Save ${format.toUpperCase()}`);
    node.append(element("div", { className: "save" }, button("png"), button("svg")), this.numbers);
  }

  get source() {
    return (this.parsed ??= JSON.parse(this.node.querySelector("script").textContent));
  }

  get choice() {
    return this.picker?.selectedIndex ?? 0;
  }

  specify(room, dark) {
    const spec = JSON.parse(JSON.stringify(this.source.spec), (_, value) =>
      dark ? (darkColours.get(value) ?? value) : value,
    );
    spec.width = spec.params[0].value = Math.min(spec.width, room);
    spec.datasets = {};
    for (const [name, packed] of Object.entries(this.source.data)) {
      spec.datasets[name] = unpacked(packed, this.choice);
    }
    return spec;
  }

  async draw() {
    const room = this.holder.clientWidth;
    const dark = darkness.matches && !printing;
    const state = `${room} ${this.choice} ${dark}`;
    if (!room || state === this.node.dataset.drawn) return;
    const spec = this.specify(room, dark);
    const crowded = Object.values(spec.datasets).some((rows) => rows.length > MOST_SVG_ROWS);
    // Holding the height keeps the page from jumping while the chart is replaced.
    this.holder.style.minHeight = `${this.holder.clientHeight}px`;
    this.embedded?.finalize();
    this.embedded = await embed(this.holder, spec, crowded ? "canvas" : "svg");
    this.holder.style.minHeight = "";
    this.fold();
    this.node.dataset.drawn = state;
  }

  fold() {
    const tall = this.source.spec.height > TALLEST;
    const folded = tall && !this.unfolded;
    this.node.classList.toggle("tall", tall);
    this.holder.classList.toggle("folded", folded);
    this.unfold.hidden = !folded;
  }

  point(event) {
    const drawing = this.holder.querySelector("svg, canvas");
    if (!this.embedded || !drawing) return;
    const { view } = this.embedded;
    const box = drawing.getBoundingClientRect();
    const [left, top] = view.origin();
    const x = event.clientX - box.left - left - view.padding().left;
    const y = event.clientY - box.top - top - view.padding().top;
    const distance = REACH[event.pointerType] ?? REACH.touch;
    const item = nearest(view.scenegraph().root, x, y, { distance });
    tooltip.hidden = true;
    if (item?.tooltip) {
      const lines = readers(this.source.fields, item.datum).map(({ title, read }) => [title, read(item.datum)]);
      showTooltip(lines.filter(([, text]) => text !== "–"), event);
    } else if (item) showTooltip([["name", item.datum.value]], event);
  }

  tabulate() {
    this.numbers.querySelector(".table")?.remove();
    if (!this.numbers.open || !this.source.table) return;
    const rows = unpacked(this.source.data[this.source.table], this.choice);
    if (!rows.length) return;
    const columns = readers(this.source.fields, rows[0]);
    this.numbers.append(tableOf(columns.map((column) => ({ ...column, cells: rows.map(column.read) }))));
  }

  // Drawn afresh, as Python would: light, at full width, and with the words that the page holds.
  async save(format) {
    const { width, padding, title, options, rest } = this.source.saved;
    const heading = { text: title, subtitle: [...options[this.choice], ...rest] };
    const spec = { ...this.specify(width, false), padding, title: heading };
    const { view, finalize } = await embed(element("div"), spec, "svg");
    const href = await view.toImageURL(format, format === "png" ? 2 : 1);
    finalize();
    element("a", { href, download: `${this.node.dataset.name}.${format}` }).click();
  }
}

function embed(holder, spec, renderer) {
  const quiet = { actions: false, tooltip: () => {}, hover: false };
  return vegaEmbed(holder, spec, { mode: "vega-lite", renderer, ...quiet });
}
