// One spelling for each way of writing a sign, a decimal mark, a fraction or a power of ten.
function tidy(text) {
  const counting = "zero one two three four five six seven eight nine ten".split(" ");
  return text
    .replace(/[¼-¾⅐-⅞]/g, " $&") // Normalising would run 2½ together as 21/2, and 2⁵ as 25.
    .replace(/[⁻⁰¹²³⁴-⁹]+/g, "^$&")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s.,]+$/, "")
    .replace(/^[^<>!]*[=≈]|^\s*(?:~|about|roughly|exactly)/, "")
    .replace(/[\p{Pd}−]|^\s*minus/gu, "-")
    .replace(/\s*[x×*·]\s*10\^/, "e")
    .replace(/[,·]/g, ".")
    .replace(/per ?cent/, "%")
    .replace(/[a-z]+/g, (word) => (counting.includes(word) ? counting.indexOf(word) : word))
    .replace(/\bnone\b/, "0")
    .replace(/[⁄∕÷:]|\s(?:in|of|out of)(?: the)?\s+(?=\d)/, "/")
    .trim()
    .replace(/^\((.*)\)$/, "$1");
}

// The number in `text`, or null. `share` says that it is a fraction or a percentage, and `step` is
// the worth of its last digit. Words may follow only if they cannot change what it means: those of
// the question, and plurals such as "scholars". So "2μ" and "0.04 worse" are not read.
function readNumber(text, question) {
  const digits = String.raw`(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?`;
  const mixed = String.raw`(?:(\d+)\s+(?=\d+/\d))?`;
  const form = String.raw`^([+-]?)\s*${mixed}(${digits})\s*(?:(%)|/\s*(${digits}))?((?:\s+[a-z]+)*)$`;
  const [, sign, whole = 0, size, percent, divisor, words] = tidy(text).match(form) ?? [];
  const given = (sign === "-" ? -1 : 1) * (+whole + size / (percent ? 100 : (divisor ?? 1)));
  const asked = question.toLowerCase().split(/[^a-z]+/);
  const scale = /^(times|less|minus|halves|thirds|quarters|.*ths|hundreds|thousands|.*illions)$/;
  const harmless = (word) => !word || (!scale.test(word) && (asked.includes(word) || /..s$/.test(word)));
  if (!Number.isFinite(given) || !words.split(/\s+/).every(harmless)) return null;
  const [, decimals, power = 0] = size.match(/^\d*\.?(\d*)(?:e(.*))?$/);
  const step = divisor ? 0 : 10 ** (power - decimals.length) / (percent ? 100 : 1);
  return { given, share: Boolean(percent || divisor), step };
}

// Python computed the right value and the mistaken ones. An "unclear" answer is not called wrong.
function judge({ value, answer, within, mistakes, hint }, question, text) {
  const unclear = (title, words) => ({ outcome: "unclear", title, words });
  const read = readNumber(text, question);
  if (!read) return unclear("Enter one number.", "You can write it as 0.25 or 0,25 or 25% or 1/4.");
  const { given, share, step } = read;
  const shown = (number) => String(Number(number.toPrecision(6))).replace("-", "−");
  const near = (a, b, reach = within) => Math.abs(a - b) <= reach + 1e-9;
  const miss = (words) => ({ outcome: "wrong", title: `Not ${shown(given)}.`, words });
  if (near(given, value)) return { outcome: "right", title: "Right.", words: `The answer is ${shown(answer)}.` };
  const known = mistakes.find(([, mistake]) => near(given, mistake));
  if (known) return miss(known[0]);
  if (!within && Number.isInteger(value) && (share || !Number.isInteger(given))) {
    return unclear("Give the count.", "Enter one whole number, and not a share.");
  }
  // 0.05 rounds to 0.1 too, but a reader who enters 0.1 has more likely made a mistake.
  if (near(given, value, Math.min(step / 2, 0.15 * Math.abs(value)))) {
    return unclear("Keep more decimals.", "This is rounded too much to tell whether it is right.");
  }
  if (near(-given, value)) return miss("The size is right, but the sign is not.");
  if (!share && Math.abs(given) > 1 && Math.abs(value) > within && Math.abs(value) < 1 && near(given / 100, value)) {
    return miss("If you mean a percentage, add the % sign.");
  }
  return miss(hint);
}

function answers(root, { page, number, blanks }) {
  const kept = memory(root, `answers:${page}:${number}`, showAll);
  const rows = [...root.querySelectorAll(".answers-blank")];
  const verdict = (i, text) => judge(blanks[i], rows[i].querySelector("label").textContent, text);
  // Clearing only hides an entry, so that it can be undone. `cleared` is then "exercise" or "page".
  const EMPTY = { text: "", checked: false, misses: 0, cleared: "" };
  const inView = (entry) => (entry.cleared ? EMPTY : entry);
  // JupyterLab shows several pages in one window.
  const boxes = () => [...document.querySelectorAll(`.faithlab-answers[data-page="${page}"]`)];
  const pageButtons = () => boxes().map((box) => box.querySelector(".answers-page")).find(Boolean);

  function load() {
    const saved = kept.load();
    return blanks.map((_, i) => ({ ...EMPTY, ...saved?.[i] }));
  }

  function show(i, { text, checked, misses }) {
    const [input, reply] = rows[i].querySelectorAll("input, .answers-reply");
    if (input.value !== text) input.value = text;
    reply.replaceChildren();
    input.removeAttribute("aria-invalid");
    if (!checked) return;
    const { outcome, title, words } = verdict(i, text);
    const offer = outcome === "wrong" && misses > 1;
    const head = document.createElement("b");
    Object.assign(head, { className: `frame-${outcome}`, textContent: title });
    reply.append(head, ` ${words}`, offer ? " If you are stuck, the solution is below." : "");
    input.setAttribute("aria-invalid", outcome !== "right");
  }

  function showUndo(work) {
    const offer = (foot, wanted) => foot && (foot.querySelector(".do-undo").hidden = !wanted);
    offer(root, work.some(({ cleared }) => cleared === "exercise"));
    root.toggleAttribute("data-cleared", work.some(({ cleared }) => cleared === "page"));
    offer(pageButtons(), boxes().some((box) => box.hasAttribute("data-cleared")));
  }

  function showAll() {
    const work = load();
    work.forEach((entry, i) => show(i, inView(entry)));
    showUndo(work);
  }

  function mark({ from, to }) {
    kept.save(load().map((entry) => (entry.text && entry.cleared === from ? { ...entry, cleared: to } : entry)));
    showAll();
  }

  function wire(foot, scope, act) {
    const clear = foot.querySelector(".do-clear");
    const undo = Object.assign(clear.cloneNode(), { className: "frame-plain do-undo", textContent: "Undo" });
    clear.before(undo);
    clear.addEventListener("click", () => act({ from: "", to: scope }));
    undo.addEventListener("click", () => {
      act({ from: scope, to: "" });
      clear.focus();
    });
  }

  rows.forEach((row, i) => {
    const input = row.querySelector("input");
    function update(checked) {
      const work = load();
      const before = inView(work[i]);
      const missed = checked && !before.checked && verdict(i, input.value).outcome === "wrong";
      const entry = { ...before, text: input.value, checked, misses: before.misses + missed };
      // Checking an empty box must not lose what Undo could bring back.
      if (input.value || !work[i].cleared) work[i] = entry;
      kept.save(work);
      show(i, entry);
      showUndo(work);
    }
    input.addEventListener("input", () => update(false));
    input.addEventListener("keydown", (event) => event.key === "Enter" && update(true));
    row.querySelector(".do-check").addEventListener("click", () => update(true));
    // JupyterLab would otherwise read some keys as commands.
    input.dataset.lmSuppressShortcuts = "";
  });
  root.dataset.page = page;
  switchOn(root);
  const foot = root.querySelector(".frame-foot");
  const forPage = foot.cloneNode(true);
  wire(foot, "exercise", mark);

  // The page has one button that clears it, under the last exercise that has been shown.
  forPage.classList.add("answers-page");
  forPage.querySelector(".frame-kept").remove();
  forPage.querySelector(".do-clear").textContent = "Clear the page’s answers";
  const everything = `faithlab:clear:${page}`;
  wire(forPage, "page", (detail) => dispatchEvent(new CustomEvent(everything, { detail })));
  addEventListener(everything, (event) => mark(event.detail));
  pageButtons()?.remove();
  boxes().at(-1).append(forPage);
  showAll();
}
