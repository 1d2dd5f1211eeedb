// Tables: sorting, searching, and row names that stay in view.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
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

// The columns that say which row this is: a model, or a slice and a model, but not a rank.
function nameColumns(rows) {
  const cells = [...rows[0].cells].slice(0, 3);
  const texts = cells.filter((cell) => cell.matches(".text")).map((cell) => cell.cellIndex);
  if (!(texts[0] < 2)) return [0];
  const distinct = new Set(rows.map((row) => row.cells[texts[0]].textContent)).size;
  return texts.slice(0, distinct < rows.length ? 2 : 1);
}

function pinNames(table, rows) {
  const columns = nameColumns(rows);
  table.classList.toggle("two-names", columns.length > 1);
  columns.forEach((column, place) => {
    const cells = [...table.rows].map((row) => row.cells[column]);
    const classes = ["name", place ? "second" : "first"];
    const fitting = columns.length > 1 ? 10 : 15;
    if (cells.some((cell) => cell.textContent.length > fitting)) classes.push("narrows");
    for (const cell of cells) cell.classList.add(...classes);
  });
  const first = table.rows[0].cells[columns[0]];
  const measure = () => table.style.setProperty("--first", `${first.offsetWidth}px`);
  new ResizeObserver(measure).observe(first);
}

function enliven(holder) {
  const table = holder.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  for (const header of rows.length > 1 ? table.tHead.rows[0].cells : []) {
    header.append(element("button", {}, ...header.childNodes));
    header.onclick = () => sort(table, header);
  }
  if (rows.length) pinNames(table, rows);
  if (holder.classList.contains("searchable")) addSearch(holder, rows);
  return rows;
}

// As the report's own tables are written. A column is a title, whether it is text, and its cells.
function tableOf(columns) {
  const count = columns[0].cells.length;
  const most = Number(document.body.dataset.mostRows);
  const [head, body] = [element("tr"), element("tbody")];
  const rows = Array.from({ length: Math.min(count, most) }, () => element("tr"));
  for (const { title, isText, cells } of columns) {
    const long = cells.some((cell) => cell.length >= 20);
    const className = isText ? `text${long ? " wraps" : ""}` : "";
    head.append(element("th", { scope: "col", className }, title));
    rows.forEach((row, place) => row.append(element("td", { className }, cells[place])));
  }
  body.append(...rows);
  const table = element("table", {}, element("thead", {}, head), body);
  const holder = element("div", { className: "table" }, element("div", { className: "scroll" }, table));
  holder.classList.toggle("searchable", count > 12);
  if (count > most) {
    const rest = `The first ${most.toLocaleString("en")} of ${count.toLocaleString("en")} rows.`;
    holder.append(element("p", { className: "aside" }, rest));
  }
  enliven(holder);
  return holder;
}
