// Draws the figures and makes the tables sortable. Every number was computed before it got here.

const darkColours = new Map(
  Object.entries(JSON.parse(document.getElementById("dark-colours").textContent)),
);
const darkness = matchMedia("(prefers-color-scheme: dark)");
const MOST_SVG_ROWS = 1500;
const TALLEST = 1000;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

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
    this.picker?.addEventListener("change", () => {
      this.unfolded = true;
      refresh();
    });
    const button = (format) =>
      element("button", { onclick: () => this.save(format) }, `Save ${format.toUpperCase()}`);
    node.append(element("div", { className: "save" }, button("png"), button("svg")));
  }

  async draw() {
    const room = this.holder.clientWidth;
    const choice = this.picker?.selectedIndex ?? 0;
    const state = `${room} ${choice} ${darkness.matches}`;
    if (!room || state === this.node.dataset.drawn) return;
    this.source ??= JSON.parse(this.node.querySelector("script").textContent);
    const spec = JSON.parse(JSON.stringify(this.source.spec), (_, value) =>
      darkness.matches ? (darkColours.get(value) ?? value) : value,
    );
    spec.width = spec.params[0].value = Math.min(spec.width, room);
    spec.datasets = {};
    for (const [name, packed] of Object.entries(this.source.data)) {
      spec.datasets[name] = unpacked(packed, choice);
    }
    const crowded = Object.values(spec.datasets).some((rows) => rows.length > MOST_SVG_ROWS);
    // Holding the height keeps the page from jumping while the chart is replaced.
    this.holder.style.minHeight = `${this.holder.clientHeight}px`;
    this.embedded?.finalize();
    this.embedded = await vegaEmbed(this.holder, spec, {
      mode: "vega-lite",
      actions: false,
      renderer: crowded ? "canvas" : "svg",
      tooltip: { theme: darkness.matches ? "dark" : "light" },
    });
    this.holder.style.minHeight = "";
    this.fold();
    this.node.dataset.drawn = state;
  }

  fold() {
    const folded = !this.unfolded && this.source.spec.height > TALLEST;
    this.holder.classList.toggle("folded", folded);
    this.unfold.hidden = !folded;
  }

  async save(format) {
    const href = await this.embedded.view.toImageURL(format, format === "png" ? 2 : 1);
    element("a", { href, download: `${this.node.dataset.name}.${format}` }).click();
  }
}

const figures = [...document.querySelectorAll("figure")].map((node) => new Figure(node));
let drawing = Promise.resolve();
let waiting = 0;

// One figure at a time, with a pause after each, so that the page answers while it fills.
function refresh() {
  waiting++;
  document.body.ariaBusy = "true";
  drawing = drawing.then(async () => {
    for (const figure of figures) {
      await figure.draw().catch(reportError);
      await new Promise((resume) => setTimeout(resume));
    }
    document.body.ariaBusy = String(--waiting > 0);
  });
}

const collator = new Intl.Collator(undefined, { numeric: true });

function sortKey(cell) {
  const text = cell.textContent;
  if (cell.classList.contains("text")) return text === "" || text === "–" ? null : text;
  const number = parseFloat(text.replace(/^<.*/, "0").replaceAll(",", ""));
  return Number.isNaN(number) ? null : number;
}

function sort(table, header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = table.tBodies[0];
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[header.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null); // Unknowns go last.
    return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
  body.replaceChildren(...keyed.map(([, row]) => row));
}

function addSearch(holder, rows) {
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const texts = rows.map((row) => fold([...row.cells].map((cell) => cell.textContent).join(" ")));
  const count = element("span", { className: "aside", role: "status" });
  const input = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
  input.oninput = () => {
    const words = fold(input.value).split(/\s+/);
    rows.forEach((row, place) => (row.hidden = !words.every((word) => texts[place].includes(word))));
    const shown = rows.filter((row) => !row.hidden).length;
    const of = shown < rows.length ? `${shown.toLocaleString("en")} of ` : "";
    count.textContent = `${of}${rows.length.toLocaleString("en")} rows`;
  };
  input.oninput();
  holder.prepend(input, count);
}

function linkRows(rows, picker) {
  const mark = () => rows.forEach((row, place) => (row.ariaCurrent = place === picker.selectedIndex));
  picker.addEventListener("change", mark);
  mark();
  rows.slice(0, picker.length).forEach((row, place) => {
    row.tabIndex = 0;
    row.onclick = () => {
      picker.selectedIndex = place;
      picker.dispatchEvent(new Event("change"));
    };
    row.onkeydown = (event) => event.key === "Enter" && row.click();
  });
}

for (const holder of document.querySelectorAll(".table")) {
  const table = holder.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  for (const header of rows.length > 1 ? table.tHead.rows[0].cells : []) {
    header.append(element("button", {}, ...header.childNodes));
    header.onclick = () => sort(table, header);
  }
  if (holder.classList.contains("searchable")) addSearch(holder, rows);
  const picker = holder.closest(".picker-table")?.querySelector("select");
  if (picker) linkRows(rows, picker);
}

for (const tabs of document.querySelectorAll(".tabs")) {
  const picker = tabs.querySelector("select");
  picker.onchange = () => {
    const sections = tabs.querySelectorAll(":scope > section");
    sections.forEach((section, place) => (section.hidden = place !== picker.selectedIndex));
    refresh();
  };
}

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(refresh, 150);
});
darkness.addEventListener("change", refresh);
refresh();
