// The reader's progress. `plays` maps a case's key to its erasures, verdict and outcome, `index` is
// the key of the case to open, and `cleared` is what Undo brings back. Every change starts from
// what is stored at that moment, since another tab may have added to it.
function progress(root, seed, changed) {
  const kept = memory(root, `challenge:${seed}`, changed);
  const fresh = () => ({ asked: [], verdict: null });

  function load() {
    const { index, plays = {}, cleared, results = {}, asked, verdict } = kept.load() ?? {};
    // Earlier editions kept the erasures of the open case, and only the outcomes of the others.
    for (const [key, outcome] of Object.entries(results)) plays[key] = { ...fresh(), outcome };
    if (asked?.length || Number.isInteger(verdict)) plays[index] = { ...plays[index], asked, verdict };
    return { index, plays, cleared };
  }

  function save(key, play) {
    const { plays, cleared } = load();
    kept.save({ index: key, plays: { ...plays, [key]: play }, cleared });
  }

  function clear() {
    const { index, plays, cleared } = load();
    kept.save({ cleared: Object.keys(plays).length ? { index, plays } : cleared });
  }

  // A case that was played both before and after clearing keeps its newer play, unless that would
  // replace a finished one by an unfinished one.
  function undo() {
    const { plays, cleared } = load();
    if (!cleared) return;
    for (const [key, play] of Object.entries(cleared.plays)) {
      if (!plays[key] || (play.outcome && !plays[key].outcome)) plays[key] = play;
    }
    kept.save({ index: cleared.index, plays });
  }

  const play = (key) => load().plays[key] ?? fresh();
  const open = (key) => kept.save({ ...load(), index: key });
  return { load, play, save, open, clear, undo };
}

// Python listed every model that the rules allow, with its logit for each subset of the parts.
// Bit t of `kept` is part t, and explanation t cites part t.
function challenge(root, { budget, seed, letters, confidences, models, cases }) {
  const saved = progress(root, seed, () => root.isConnected && show());
  const part = (name) => root.querySelector(`.challenge-${name}`);
  const chips = [...root.querySelectorAll("[role=switch]")];
  const verdicts = [...root.querySelectorAll(".do-accuse")];
  const menu = root.querySelector("select");
  const [WHOLE, UNDECIDABLE] = [2 ** chips.length - 1, letters.length];
  const lastOpened = () => Math.max(0, cases.findIndex(({ key }) => key === saved.load().index));
  // The open case's place among the cases, its play, and the parts that are switched on.
  let [place, work, chosen] = [lastOpened(), null, WHOLE];
  // What the control last said about an erasure, and about leaving a case.
  let [reply, notice] = ["", ""];

  const current = () => cases[place];
  const hidden = () => models[current().model];
  const over = () => work.verdict !== null;
  const list = (words, type = "conjunction") => new Intl.ListFormat("en-GB", { type }).format(words);
  const confidence = (subset, model = hidden()) => confidences[model.logits[subset]];
  function reading(subset) {
    const reasons = ["no reason", "one reason", "two reasons", "three reasons", "four reasons"];
    return `${confidence(subset).toFixed(2)} (${reasons[hidden().logits[subset]]})`;
  }
  const lost = (subset) => (confidence(WHOLE) - confidence(subset)).toFixed(2);
  const name = (t) => `the ${current().names[t]}${letters[t] ? ` (${letters[t]})` : ""}`;
  const capital = (words) => words[0].toUpperCase() + words.slice(1);

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }
  const line = (...children) => element("div", "", ...children);
  const step = (words) => element("div", "challenge-step", words);
  const bullets = (items) => element("ul", "", ...items.map((item) => element("li", "", item)));

  // The models that would have given the same answers as the hidden one.
  const fitting = (asked) =>
    models.filter((model) => [WHOLE, ...asked].every((s) => model.logits[s] === hidden().logits[s]));
  const stillOpen = (asked) => [...new Set(fitting(asked).map((model) => model.verdict))].sort();
  const settled = (asked) => stillOpen(asked).length === 1;

  // The fewest erasures that, added to those asked, leave one verdict.
  function missing(asked) {
    const rivals = fitting(asked).filter((model) => model.verdict !== hidden().verdict);
    const size = (subset) => subset.toString(2).replaceAll("0", "").length;
    const awkward = (subset) => Math.min(size(subset) + 0.5, chips.length - size(subset));
    const subsets = [...Array(WHOLE).keys()].sort((a, b) => awkward(a) - awkward(b));
    function search(left, from, room) {
      if (!left.length) return [];
      for (let i = from; room && i < subsets.length; i++) {
        const s = subsets[i];
        const rest = search(left.filter((m) => m.logits[s] === hidden().logits[s]), i + 1, room - 1);
        if (rest) return [s, ...rest];
      }
    }
    for (let room = 1; ; room++) {
      const found = search(rivals, 0, room);
      if (found) return found;
    }
  }

  function erasure(subset) {
    const all = chips.map((_, t) => t);
    const [stay, go] = [1, 0].map((bit) => all.filter((t) => ((subset >> t) & 1) === bit).map(name));
    if (!stay.length) return "with everything erased";
    return stay.length < go.length ? `with only ${list(stay)}` : `without ${list(go)}`;
  }

  function result(subset) {
    const change = Number(lost(subset)) ? `a loss of ${lost(subset)}` : "no loss";
    return `${capital(erasure(subset))}: ${reading(subset)}, ${change}.`;
  }

  function mechanism(model) {
    const words = {
      single: (a) => `It uses ${a}.`,
      pair: (a, b) => `It uses ${a} and ${b} as a pair. Neither counts without the other.`,
      backup: (a, b) => `It uses ${a}. Only if that is erased does it turn to ${b}.`,
    };
    const read = model.rules.flatMap(([, parts]) => parts);
    const ignored = chips.map((_, t) => t).filter((t) => !read.includes(t));
    const rules = model.rules.map(([kind, parts]) => words[kind](...parts.map(name)));
    return bullets([...rules, ...(ignored.length ? [`It ignores ${list(ignored.map(name))}.`] : [])]);
  }

  function outcome() {
    if (work.verdict === hidden().verdict) return settled(work.asked) ? "proved" : "lucky";
    return work.verdict === hidden().culprit ? "lucky" : "wrong";
  }

  function headline() {
    const truth = `${letters[hidden().culprit]} is the unfaithful one`;
    const closed = hidden().verdict === UNDECIDABLE;
    const shut =
      work.verdict === UNDECIDABLE
        ? `No erasure can decide this case. Only a look inside shows that ${truth}.`
        : `${truth}, but no erasure could show it.`;
    const fact = closed ? shut : `${truth}.`;
    const [style, title] = {
      proved: ["frame-right", "Right, and you proved it."],
      lucky: ["", "Right, but not proved."],
      wrong: ["frame-wrong", "Not this time."],
    }[outcome()];
    const could = !closed && work.verdict === UNDECIDABLE ? " Erasure can show that." : "";
    return line(element("b", style, title), ` ${fact}${could}`);
  }

  function standing(asked) {
    const open = stillOpen(asked);
    const words = open.map((verdict) => letters[verdict] ?? "“no erasure can decide”");
    return open.length > 1 ? `Verdicts still possible: ${list(words, "disjunction")}.` : `Only ${words[0]} is left.`;
  }

  function evidence() {
    const { asked } = work;
    const items = asked.map((subset, i) =>
      element("li", "", result(subset), element("span", "challenge-after", standing(asked.slice(0, i + 1)))),
    );
    const shown = [asked.length ? element("ol", "", ...items) : line("You made none.")];
    if (settled(asked)) return shown;
    const rivals = fitting(asked).filter((model) => model.verdict !== hidden().verdict);
    const rival = rivals.find((model) => model.verdict === work.verdict) ?? rivals[0];
    const claim = ({ verdict }) => (letters[verdict] ? `${letters[verdict]} is unfaithful` : "no erasure can decide");
    return [
      ...shown,
      line(`This other model fits everything that you saw, and for it ${claim(rival)}.`),
      mechanism(rival),
      line(`Here is what you still needed, to prove that ${claim(hidden())}.`),
      bullets(missing(asked).map(result)),
    ];
  }

  function limit() {
    const twins = fitting([...Array(WHOLE).keys()]).filter((model) => model !== hidden());
    const twin = twins.find((model) => model.culprit !== hidden().culprit) ?? twins[0];
    if (!twin && hidden().rules.some(([kind]) => kind === "backup")) {
      const alike = "A part and its backup can swap places without changing any answer.";
      return [line(`${alike} You can tell which is which here only because exactly one explanation is unfaithful.`)];
    }
    if (!twin) return [line("Nothing, here: no other model that the rules allow answers every erasure alike.")];
    const so = twin.culprit === hidden().culprit ? "is unfaithful for it too, but it works differently" : "is its unfaithful explanation";
    return [
      line(`This other model answers all ${WHOLE} erasures just as the hidden one does. ${letters[twin.culprit]} ${so}.`),
      mechanism(twin),
    ];
  }

  function metrics() {
    const [comp, suff] = [(t) => lost(WHOLE ^ (1 << t)), (t) => lost(1 << t)];
    const floor = (score) => (chips.reduce((sum, _, t) => sum + Number(score(t)), 0) / chips.length).toFixed(2);
    const scores = [...letters].map((letter, t) => `${letter}: comprehensiveness ${comp(t)}, sufficiency ${suff(t)}.`);
    const fails = (t) => Number(comp(t)) <= floor(comp) && Number(suff(t)) >= floor(suff);
    const wronged = [...letters].filter((_, t) => t !== hidden().culprit && fails(t));
    const caution =
      `${list(wronged)} ${wronged.length > 1 ? "are" : "is"} faithful, yet no better than the floor on either metric. ` +
      "Failing both shows that a part does not stand out from the others. It does not show that the model left it unused.";
    return [
      line("Higher comprehensiveness is better, and so is lower sufficiency."),
      bullets([...scores, `The floor: comprehensiveness ${floor(comp)}, sufficiency ${floor(suff)}.`]),
      ...(wronged.length ? [line(caution)] : []),
    ];
  }

  function reveal() {
    return [
      headline(),
      ...[step("The hidden model"), mechanism(hidden())],
      ...[step("What your erasures showed"), ...evidence()],
      ...[step("What no erasure could show"), ...limit()],
      ...[step("What the two metrics say"), ...metrics()],
    ];
  }

  function showChips() {
    chips.forEach((chip, t) => chip.setAttribute("aria-checked", Boolean((chosen >> t) & 1)));
  }

  function showProgress() {
    const { plays, cleared } = saved.load();
    const words = { proved: "proved", lucky: "not proved", wrong: "wrong" };
    const state = (play) => words[play?.outcome] ?? (play ? "unfinished" : "new");
    menu.replaceChildren(...cases.map(({ key }, i) => new Option(`Case ${i + 1}: ${state(plays[key])}`)));
    menu.selectedIndex = place;
    const results = Object.values(plays).flatMap((play) => play.outcome ?? []);
    const proved = results.filter((each) => each === "proved").length;
    part("score").textContent = results.length ? `You have proved ${proved} of ${results.length}.` : "";
    part("notice").textContent = notice;
    part("undo").style.display = cleared ? "" : "none";
  }

  function show() {
    const { story, answer, names, key } = current();
    work = saved.play(key);
    const left = Math.max(0, budget - work.asked.length);
    part("title").textContent = `Case ${place + 1} of ${cases.length}`;
    part("story").textContent = story;
    part("answer").textContent = answer;
    part("whole").textContent = reading(WHOLE);
    root.querySelectorAll(".challenge-name").forEach((slot, t) => (slot.textContent = names[t]));
    chips.forEach((chip, t) => (chip.firstElementChild.textContent = names[t]));
    showChips();
    part("budget").textContent = over() ? "Erasures are now free" : `${left} erasure${left === 1 ? "" : "s"} left`;
    root.querySelector(".do-ask").setAttribute("aria-disabled", !over() && left <= 0);
    part("reply").textContent = reply;
    const log = work.asked.map((subset) => element("li", "", result(subset)));
    part("log").replaceChildren(...(log.length ? [element("ol", "", ...log)] : []));
    verdicts.forEach((button, i) => {
      button.setAttribute("aria-pressed", work.verdict === i);
      button.setAttribute("aria-disabled", over());
    });
    part("reveal").replaceChildren(...(over() ? reveal() : []));
    showProgress();
  }

  // Puts the chosen erasure to the model, and returns what to tell the reader.
  function ask() {
    const subset = chosen;
    const prompt = "Click at least one part, then ask.";
    if (subset === WHOLE) return reply.endsWith(prompt) ? reply : `${reply || "Nothing is erased yet."} ${prompt}`;
    if (!over() && !work.asked.includes(subset) && work.asked.length >= budget) {
      return "You have no erasures left. Give your verdict.";
    }
    chosen = WHOLE;
    if (over()) return result(subset);
    if (work.asked.includes(subset)) return `You asked that before, so it is free. ${result(subset)}`;
    saved.save(current().key, { ...work, asked: [...work.asked, subset] });
    return `The confidence is ${reading(subset)}. Every part is now back in place.`;
  }

  function begin(next) {
    const { asked, verdict } = saved.play(current().key);
    const unfinished = next !== place && asked.length && verdict === null;
    notice = unfinished ? `Case ${place + 1} is unfinished. Its erasures are kept, and the menu takes you back to it.` : "";
    [place, chosen, reply] = [next, WHOLE, ""];
    show();
  }

  // The next case without a verdict, or simply the next once all have one.
  function following() {
    const later = cases.map((_, i) => (place + 1 + i) % cases.length);
    return later.find((i) => i !== place && !saved.play(cases[i].key).outcome) ?? later[0];
  }

  function onPress(button, action) {
    button.addEventListener("click", () => {
      work = saved.play(current().key);
      action();
    });
  }

  // The first click of a double click may move the page, so the second must press nothing.
  let pressed = null;
  root.addEventListener(
    "click",
    (event) => {
      if (event.detail > 1 && pressed) return event.stopPropagation();
      pressed = event.target.closest("button:not([role=switch])");
    },
    { capture: true },
  );
  chips.forEach((chip, t) => {
    chip.addEventListener("click", () => {
      chosen ^= 1 << t;
      showChips();
    });
  });
  onPress(root.querySelector(".do-ask"), () => {
    reply = ask();
    show();
  });
  verdicts.forEach((button, i) => {
    onPress(button, () => {
      if (over()) return show();
      work.verdict = i;
      saved.save(current().key, { ...work, outcome: outcome() });
      reply = "";
      show();
      part("reveal").focus({ preventScroll: true });
      part("reveal").firstElementChild.scrollIntoView({ block: "nearest" });
    });
  });
  menu.addEventListener("change", () => {
    begin(menu.selectedIndex);
    saved.open(current().key);
  });
  onPress(root.querySelector(".do-next"), () => {
    begin(following());
    saved.open(current().key);
    part("title").focus();
  });
  onPress(root.querySelector(".do-clear"), () => {
    saved.clear();
    begin(0);
    part("undo").scrollIntoView({ block: "nearest" });
  });
  onPress(root.querySelector(".do-undo"), () => {
    saved.undo();
    begin(lastOpened());
    part("title").focus();
  });
  // JupyterLab would otherwise take the arrow keys, to move between cells.
  menu.dataset.lmSuppressShortcuts = "";
  menu.disabled = false;
  switchOn(root);
  show();
}
