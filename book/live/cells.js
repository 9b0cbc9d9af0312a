// Gives each live cell of a page its editor and its buttons, and keeps the reader's edits.
import { editor } from "./editor.js";
import { make, output } from "./output.js";
import { python, Stopped } from "./python.js";

const page = JSON.parse(document.getElementById("live-cells").textContent);
const book = page.cells.map(({ source }) => source);
const kernel = python({ ...page.runtime, book });
const BOOKS_STEP = /^# (from faithlab\.reference import .*)$/m;

function liveCell({ source, key, needs }, index) {
  const root = document.querySelector(`.live-cell[data-cell="${index}"]`);
  const shown = output(root);
  const [bar, status, meter] = [make("div", "live-bar"), make("span", "live-status"), make("progress", "")];
  status.role = "status";
  meter.ariaLabel = "Python's progress";
  // The code that the output on show came from, and what a reset took away.
  let [ran, undo] = [shown.hasStored ? book : null, null];
  let [busy, news, isKept, isSyncing] = [false, "", true, false];

  // Each cell has its own key, so two tabs never overwrite each other's work on other cells.
  function storage(action) {
    try {
      return action(localStorage);
    } catch {
      isKept = false;
    }
  }
  const saved = () => storage((store) => store.getItem(key));
  const code = editor({ text: saved() ?? source, label: `Code of cell ${index + 1}`, typed, run });

  function typed() {
    // Writing back what another tab has just saved could overwrite what it has saved since.
    if (!isSyncing) storage((store) => (code.text === source ? store.removeItem(key) : store.setItem(key, code.text)));
    [undo, news] = [null, ""];
    refresh();
  }

  function sync() {
    const text = saved() ?? source;
    isSyncing = true;
    if (isKept) code.text = text;
    isSyncing = false;
  }

  function button(label, action) {
    const element = Object.assign(make("button", "", label), { type: "button", onclick: action });
    return bar.appendChild(element);
  }
  const runButton = button("Run", run);
  const resetButton = button("Reset", reset);
  const undoButton = button("Undo the reset", () => (code.text = undo));
  const stepButton = button("Take the book's step", takeStep);
  const stopButton = button("Stop", kernel.stop);

  // The reader's code stays. It becomes a comment if it would stop the cell before the import.
  async function takeStep() {
    const [own, line, rest] = code.text.split(BOOKS_STEP);
    const taken = (code.text = own + line + rest);
    const failed = await run();
    if (failed !== index || code.text !== taken) return;
    code.text = own.replace(/^(?=[^#\n])/gm, "# ") + line + rest;
    await run();
  }

  function reset() {
    if (busy) kernel.stop();
    const edit = code.text;
    code.text = source;
    shown.restore();
    [ran, undo, news] = [shown.hasStored ? book : null, edit, ""];
    refresh();
  }

  function say(words, share) {
    news = words;
    if (share === undefined) meter.removeAttribute("value");
    else meter.value = share;
    draw();
  }

  // Gives the position of the cell that failed, if one did.
  async function run() {
    if (busy) return;
    const sources = cells.map((cell) => cell.code.text);
    let [outcome, failed] = ["Done.", undefined];
    busy = true;
    say("Waiting for another cell…");
    try {
      const take = ({ cell, kind, text }) => {
        cells[cell].take(kind, text, sources);
        if (kind === "start") say(cell === index ? "Running…" : "Running the earlier cells that this one needs…");
        if (kind !== "error") return;
        [outcome, failed] = ["Ended with an error.", cell];
        if (cell !== index) {
          take({ cell: index, kind: "start" });
          shown.show("error", "This cell needs an earlier one, which failed. Mend or reset that one first.");
          cells[cell].reveal();
        }
      };
      await kernel.run(sources, index, take, (...progress) => busy && say(...progress));
    } catch (error) {
      outcome = error instanceof Stopped ? "Stopped." : `Python failed: ${error.message}. Press Run to start it again.`;
    }
    [busy, news] = [false, outcome];
    refresh();
    return failed;
  }

  function describe() {
    if (busy) return news;
    const differs = (i) => ran && ran[i] !== cells[i].code.text;
    if (![index, ...needs].some(differs)) return news;
    const stale = differs(index) ? "The output is not from this code yet." : "Code above has changed.";
    return `${news === "Done." ? "" : news} ${stale} Press Run.`.trim();
  }

  function draw() {
    const isEdited = code.text !== source;
    root.classList.toggle("live-edited", isEdited);
    root.dataset.state = busy ? "busy" : "idle";
    const visible = [
      [stopButton, busy],
      [meter, busy],
      [resetButton, isEdited],
      [undoButton, undo !== null],
      [stepButton, !busy && BOOKS_STEP.test(code.text)],
    ];
    for (const [element, isVisible] of visible) {
      if (!isVisible && element === document.activeElement) runButton.focus();
      element.hidden = !isVisible;
    }
    const words = describe() + (isEdited && !isKept ? " This browser will not keep your edits." : "");
    if (status.textContent !== words) status.textContent = words;
  }

  runButton.title = "Shift+Enter";
  resetButton.title = "Bring back the book's code";
  bar.append(meter, status);
  root.querySelector(".cell_input").append(code.element, bar);
  return {
    root,
    code,
    key,
    draw,
    sync,
    take(kind, text, sources) {
      ran = sources;
      shown.show(kind, text);
    },
    reveal() {
      root.querySelector("details")?.setAttribute("open", "");
      root.querySelector(".live-error").scrollIntoView({ block: "center" });
    },
  };
}

const cells = page.cells.map(liveCell);
const figures = [...document.querySelectorAll(".cell:not(.live-cell) figure")].map((figure) => {
  const note = make("p", "live-stale", "Code above has changed, and this figure was not redrawn. It and its numbers are the book's. Jupyter can redraw it.");
  figure.before(note);
  const above = cells.filter(({ root }) => root.compareDocumentPosition(figure) & Node.DOCUMENT_POSITION_FOLLOWING);
  return { note, above };
});

function refresh() {
  for (const cell of cells) cell.draw();
  for (const { note, above } of figures) note.hidden = !above.some(({ root }) => root.matches(".live-edited"));
}

addEventListener("storage", ({ key }) => cells.forEach((cell) => [cell.key, null].includes(key) && cell.sync()));
// A page that the Back button restores has missed the other tabs' events.
addEventListener("pageshow", ({ persisted }) => persisted && cells.forEach((cell) => cell.sync()));
refresh();
