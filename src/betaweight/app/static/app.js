// The page holds no part of the analysis. It sends the action that a control names, and shows what comes back.

import { $, isAnswered, onClose, onPage, say, send } from "./channel.js";
import "./clipboard.js";
import { drawFigures } from "./figures.js";
import { morph } from "./morph.js";
import { restorePlace, showPane } from "./place.js";
import "./upload.js";
import { refreshVariables, takeTicked } from "./variables.js";

const body = document.body;
let revealing = null; // the option to lead to, once its tab is on show
let downloading = false; // whether this tab asked for the file that is being made
let adding = false; // whether a further section was just asked for
let markedRow = null;

onPage((page) => {
  const answered = isAnswered(page.seen);
  showWaiting(page.busy || !answered);
  const switched = body.dataset.view !== page.view;
  const known = new Set(document.querySelectorAll(".part"));
  keepingFocus(() => {
    body.dataset.view = page.view;
    for (const [id, html] of page.regions) {
      const region = document.getElementById(id);
      if (region) morph(region, html);
    }
  });
  body.setAttribute("aria-busy", page.busy || !answered);
  showStatus(page);
  refreshVariables();
  restorePlace(page.busy);
  showMarkedRow(switched);
  if (answered && revealing) reveal();
  if (answered && downloading && $("#ready")) download($("#ready"));
  const added = [...document.querySelectorAll(".part")].filter((part) => !known.has(part));
  if (adding) pointTo(added.find((part) => /^part-(interactions|curves)$/.test(part.id)) ?? added[0]);
  if (answered && !page.busy) adding = false;
  drawFigures();
});

// Most clicks are answered before anyone would wonder, so nothing fades or shows progress for a moment.
let waiting = null;
function showWaiting(busy) {
  if (busy && waiting) return;
  clearTimeout(waiting);
  waiting = busy && setTimeout(() => body.classList.remove("quick"), 350);
  body.classList.toggle("quick", busy && !$(".stale"));
}

function showStatus(page) {
  document.title = page.title;
  $("#tab-data").setAttribute("aria-current", page.view === "data");
  $("#tab-analysis").setAttribute("aria-current", page.view === "analysis");
  $("#tab-paper").setAttribute("aria-current", page.view === "paper");
  $("#code").setAttribute("aria-pressed", page.code);
  $("#undo").setAttribute("aria-disabled", !page.undo);
  $("#redo").setAttribute("aria-disabled", !page.redo);
  for (const button of document.querySelectorAll(".needs-model")) button.setAttribute("aria-disabled", !page.ready);
}

// A control that moves keeps the focus. If it is gone, its neighbour takes it.
function keepingFocus(change) {
  const active = document.activeElement;
  const around = [];
  for (let node = active; node && node !== body; node = node.parentElement) {
    around.push(node.nextElementSibling, node.previousElementSibling, node.parentElement);
  }
  change();
  if (active === body || document.activeElement !== body) return;
  const near = (node) => node?.isConnected && node.querySelector("button:last-of-type, select, input");
  const heir = (active.id && document.getElementById(active.id)) || around.map(near).find(Boolean);
  heir?.focus({ preventScroll: true });
}

function showMarkedRow(switched) {
  const row = body.dataset.view === "data" && $("#sheet [aria-current]");
  const number = row ? row.cells[0].textContent : null;
  if (row && (switched || number !== markedRow)) row.scrollIntoView({ block: switched ? "center" : "nearest" });
  if (row && switched && document.activeElement.id !== "tab-data") $("#toggle-row").focus({ preventScroll: true });
  if (row && switched) $("#sheet").scrollLeft = 0;
  markedRow = number;
}

function reveal() {
  const holders = [...document.querySelectorAll(`[data-option~="${revealing}"]`)];
  const holder = holders.find((each) => each.closest(`.view.${body.dataset.view}, header`)) ?? $("#model");
  revealing = null;
  showPane("left");
  holder.closest("details")?.setAttribute("open", "");
  holder.scrollIntoView({ block: "center" });
  const control = holder.querySelector("input, select, button") ?? holder;
  control.focus({ preventScroll: true });
  holder.animate({ backgroundColor: ["#ffe9a8", "transparent"] }, 1800);
}

// The results do not scroll by themselves, so a section that appears out of sight gets a link.
function pointTo(part) {
  if (!part) return;
  adding = false;
  const { top } = part.getBoundingClientRect();
  if (top > 0 && top < innerHeight - 100 && getComputedStyle(part).visibility === "visible") return;
  say(`Added: ${part.dataset.title}`, 6);
  $("#toast").append(Object.assign(document.createElement("a"), { href: `#${part.id}`, textContent: "Show" }));
}

function download(link) {
  downloading = false;
  link.click();
  say(`Downloaded ${link.download}`);
}

function act(action) {
  if (action.do === "reveal") revealing = action.option;
  if (action.do === "export") downloading = true;
  const changes = action.changes ?? [[action.do === "show_section" ? "show" : action.option, action.value]];
  adding = changes.some(([option, value]) => value && ["show", "bootstrap", "test"].includes(option));
  adding ||= ["add_interaction", "add_moderator", "add_mediator", "add_spline", "add_suggested"].includes(action.do);
  if (action.do.startsWith("see_") || action.do === "open_form") showPane("right");
  send(action);
}

// The first click of a double-click may change the page, and the second must not act on what then lies under it.
let acted = false;
function ignoreSecondClick(event) {
  if (event.type === "click" && event.detail <= 1) acted = Boolean(event.target.closest("[data-click]:not([data-repeats])"));
  if (event.detail <= 1 || !acted) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}
for (const type of ["mousedown", "click", "dblclick"]) addEventListener(type, ignoreSecondClick, true);

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a, [data-click]");
  if (!control) return;
  if (control.getAttribute("aria-disabled") === "true") {
    event.preventDefault();
    if (control.matches(".needs-model")) say("This needs a model: an outcome, a predictor and no errors.");
    if (control.dataset.ticked) say(`First tick ${control.dataset.ticked > 1 ? "two variables" : "a variable"} in the list.`);
  } else if (control.dataset.click) {
    act({ ...JSON.parse(control.dataset.click), ...(control.dataset.ticked && { names: takeTicked() }) });
  } else if (control.id === "code") {
    const code = control.getAttribute("aria-pressed") !== "true";
    send({ do: "go", code, tab: "analysis" });
    if (code) showPane("right"), $("#results").scrollTo(0, 0);
  } else if (control.hash) {
    event.preventDefault();
    showPane("right");
    const target = document.getElementById(control.hash.slice(1));
    $("#results").style.scrollPaddingTop = `${($("#notices")?.offsetHeight ?? 0) + 16}px`;
    target.scrollIntoView();
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("#condition [name=name]")) {
    const levels = [...target.form.querySelectorAll("datalist")].find((each) => each.dataset.name === target.value);
    target.form.elements.value.setAttribute("list", levels?.id ?? "");
  }
  if (!target.dataset.change) return;
  act({ ...JSON.parse(target.dataset.change), value: target.type === "checkbox" ? target.checked : target.value });
  if ("clears" in target.dataset) target.value = "";
});

// Some fields answer as soon as the typing pauses. The rest wait for Enter, as half a filter is only an error.
let pause;
document.addEventListener("input", ({ target }) => {
  if (!("live" in target.dataset)) return;
  clearTimeout(pause);
  pause = setTimeout(() => send({ ...JSON.parse(target.dataset.change), value: target.value }), 400);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.submit) return;
  event.preventDefault();
  act({ ...JSON.parse(form.dataset.submit), ...Object.fromEntries(new FormData(form)) });
  form.reset();
});

document.addEventListener("keydown", (event) => {
  // On Windows and Linux, an arrow key would add the first variable without showing the others.
  if (event.target.matches("select[data-clears]") && event.key.startsWith("Arrow")) {
    event.preventDefault();
    event.target.showPicker?.();
  }
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
  const key = event.key.toLowerCase();
  const inText = event.target.matches("input:not([type=checkbox])");
  const button =
    key === "s" ? $("#save")
    : key === "o" ? $("#open")
    : inText ? null
    : key === "y" || (key === "z" && event.shiftKey) ? $("#redo")
    : key === "z" ? $("#undo")
    : null;
  if (!button) return;
  event.preventDefault();
  if (inText) event.target.blur(); // what was typed counts
  button.click();
});

onClose(() => setTimeout(() => $("#gone").showModal(), 300));
$("#gone form").addEventListener("submit", () => location.reload());
