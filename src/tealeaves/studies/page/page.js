// Whatever comes from a study is set as text, never as markup.
const part = (id) => document.getElementById(id);
const setup = await (await fetch("api/wording")).json();
const languages = Object.keys(setup.wording);
// Mail programs and crowd platforms escape parts of a link, and add to it.
const link = (location.hash + location.search).replace(/%(25)?../g, "");
const token = link.toLowerCase().match(/[0-9a-f]{32}/)?.[0];

// Kept with this visit, not in storage, which may be blocked and is shared with other studies.
let language = history.state?.language ?? setup.language;
let screen = null;
let explained = null; // The kind of task whose instructions have been read.
let chosen = null;
let problem = null;
let busy = false;

const asking = () => Boolean(screen?.kind) && screen.kind === explained;
const otherLanguage = () => languages[(languages.indexOf(language) + 1) % languages.length];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function option(text, index) {
  const state = { checked: index === chosen, disabled: busy };
  const radio = element("input", { type: "radio", name: "option", ...state });
  radio.onchange = () => {
    chosen = index;
    part("go").disabled = false;
  };
  const key = element("kbd", { ariaHidden: "true" }, index + 1);
  return element("label", {}, radio, element("span", { dir: "auto" }, text), key);
}

function action() {
  if (!screen) return "retry";
  if (busy) return "saving";
  return asking() ? "next" : "start";
}

function draw() {
  const words = setup.wording[language];
  const task = words[screen?.kind];
  let prose = [];
  let options = [];
  if (asking()) options = screen.kind === "rating" ? words.grades : screen.options;
  else if (task) prose = [...(screen.done ? [] : [words.welcome]), task.instructions];
  else if (screen) prose = [words.receipt];

  const texts = {
    heading: task?.question ?? (screen ? words.finished : words.title),
    progress: screen ? words.progress.replace(/{(\w+)}/g, (_, name) => screen[name]) : "",
    text: asking() ? screen.text : (screen?.code ?? ""),
    language: setup.wording[otherLanguage()].language,
    problem: words[problem] ?? "",
    notice: screen?.too_late ? words.too_late : "",
    go: words[action()],
    keys: asking() ? words.keys : "",
    help: words.help,
  };
  for (const [id, text] of Object.entries(texts)) part(id).textContent = text;
  document.documentElement.lang = language;
  document.title = words.title;
  part("prose").replaceChildren(...prose.map((text) => element("p", {}, text)));
  part("options").replaceChildren(...options.map(option));
  part("text").className = screen?.kind ?? "code";
  Object.assign(part("bar"), { max: screen?.total ?? 1, value: screen?.done ?? 0 });
  part("language").hidden = false;
  part("help").hidden = !asking();
  part("go").hidden = !task && problem !== "offline";
  part("go").disabled = busy || (asking() && chosen === null);
  part("help").disabled = busy;
}

function drawFromTop() {
  draw();
  part("heading").focus();
  scrollTo(0, 0);
}

async function call(path) {
  [busy, problem] = [true, null];
  if (screen) draw();
  try {
    const response = await fetch(`api/${path}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}` },
      signal: AbortSignal.timeout(30000),
    });
    if (response.ok) [screen, chosen] = [await response.json(), null];
    else problem = response.status === 401 ? "unknown" : "offline";
  } catch {
    problem = "offline"; // The choice stays, and sending it again counts once.
  }
  busy = false;
  if (!problem) return drawFromTop();
  draw();
  part("go").focus();
  part("go").parentElement.scrollIntoView({ block: "nearest" });
}

function go() {
  if (busy) return;
  if (!screen) call("task");
  else if (!asking()) {
    explained = screen.kind;
    drawFromTop();
  } else if (chosen !== null) call(`answer/${screen.done}/${chosen}`);
}

part("go").onclick = go;
part("help").onclick = () => {
  explained = null;
  drawFromTop();
};
part("language").onclick = () => {
  language = otherLanguage();
  history.replaceState({ language }, "");
  drawFromTop();
};
addEventListener("hashchange", () => location.reload());
addEventListener("keydown", (event) => {
  if (busy || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.tagName !== "BUTTON") return go();
  // By the key's place too, since some layouts and input methods give other characters there.
  const digit = Number(event.key) || Number(event.code.match(/^Digit(\d)$/)?.[1]);
  const radio = part("options").querySelectorAll("input")[digit - 1];
  radio?.focus();
  radio?.click();
});
await call("task");
