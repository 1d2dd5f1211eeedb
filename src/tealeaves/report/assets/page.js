// Brings the page to life, with what tables.js and figures.js define.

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
  const rows = enliven(holder);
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

for (const { picker } of figures) picker?.addEventListener("change", refresh);
addEventListener("pointerdown", () => (tooltip.hidden = true));

// Paper is white, and nothing on it can be unfolded. The browser waits for no timer here.
let openedToPrint = [];
addEventListener("beforeprint", () => {
  printing = true;
  openedToPrint = [...document.querySelectorAll("details:not([open], .numbers)")];
  for (const details of openedToPrint) details.open = true;
  for (const figure of figures) figure.draw().catch(reportError);
});
addEventListener("afterprint", () => {
  printing = false;
  for (const details of openedToPrint) details.open = false;
  refresh();
});

let resizing;
addEventListener("resize", () => {
  tooltip.hidden = true;
  clearTimeout(resizing);
  resizing = setTimeout(refresh, 150);
});
darkness.addEventListener("change", refresh);
refresh();
