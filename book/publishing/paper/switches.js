// Switches, PassageSwitches, Mechanism and Diagram become tables of what each erasure does.
// Every number is read off the control, after pressing its switches.
const MOST_EXAMPLES = 3;
// Up to `FEW_PARTS`, each pair has a row. Up to `GRID_PARTS`, the pairs fit in a grid.
const [FEW_PARTS, GRID_PARTS] = [4, 8];

// Works the example that `panel` shows. A set of parts is a list of their positions.
function switchboard(root, panel) {
  const switches = all(panel, "[role=switch]");
  const every = switches.map((_, t) => t);
  const erased = () => every.filter((t) => switches[t].ariaChecked === "false");
  const erase = (parts) => {
    const before = erased();
    every.filter((t) => before.includes(t) !== parts.includes(t)).forEach((t) => switches[t].click());
  };
  const without = (parts) => (erase(parts), words(panel.querySelector(".switches-value")));
  const only = (parts) => without(every.filter((t) => !parts.includes(t)));
  // A passage goes by its number, and a head by its label.
  const marks = all(panel, ".switches-passages > div > span, .heads button b");
  const name = (t) => words(marks[t] ?? switches[t]);
  const start = erased();
  // An exercise's presets would give its answer away. The last button only restores every part.
  const buttons = exerciseTitle(root) ? [] : all(root, ".switches-presets button").slice(0, -1);
  const presets = buttons.map((button) => (button.click(), [words(button), erased()]));
  return { every, name, start, presets, erase, without, only };
}

function withLoss(value, whole) {
  const [now, before] = [value, whole].map((text) => Number(text.replace("−", "-")));
  const loss = (before - now).toFixed(value.split(".")[1].length);
  return `${value} (${loss.replace("-", "−")})`;
}

function erasureTable(board, operator) {
  const { every, name, without, only, presets } = board;
  const listed = (parts) => (parts.length === every.length ? "everything" : parts.map(name).join(", "));
  const pairs = every.length > 2 && every.length <= FEW_PARTS ? combinations(every.length, 2) : [];
  // With presets, a choice of operator is the lesson, and single parts would only lengthen the table.
  const plain = operator && presets.length ? [] : [...every.map((t) => [t]), ...pairs, every];
  const rows = [
    ...plain.map((parts) => [listed(parts), parts]),
    ...presets.map(([label, parts]) => [make("span", `${listed(parts)} `, make("b", `(${label})`)), parts]),
  ];
  const columns = (operator ? [...operator.options] : [null]).flatMap((option) => {
    if (option) choose(operator, option.index);
    const whole = without([]);
    return [["erased", without], ["kept alone", only]].map(([title, read]) => [
      option ? make("span", option.text, make("br"), title) : title,
      ...rows.map(([, parts]) => withLoss(read(parts), whole)),
    ]);
  });
  if (operator) choose(operator, 0);
  const body = rows.map(([label], i) => [label, ...columns.map((column) => column[i + 1])]);
  return table(["parts", ...columns.map(([title]) => title)], body);
}

function pairGrid({ every, name }, title, read) {
  const others = every.slice(1);
  const rows = every.map((a) => [`(${a + 1}) ${name(a)}`, ...others.map((b) => (b > a ? read([a, b]) : ""))]);
  return make("div.paper-case", note(title), table(["", ...others.map((b) => `and (${b + 1})`)], rows));
}

// A sentence, or passages with their question. Any other example is only a list of parts.
function exampleText(panel, { every, name }) {
  if (panel.querySelector(".switches-words")) return [make("p.paper-title", `“${every.map(name).join(" ")}”`)];
  const passages = all(panel, ".switches-passages > div").map((row) => make("div", [...row.children].map(words).join(" ")));
  return [...passages, ...all(panel, ".switches-passages ~ div:not([class])").map((line) => line.cloneNode(true))];
}

// Leaves a picture with its first preset at work.
function pose(panel, board) {
  const [preset] = board.presets;
  board.erase(board.every); // So that the next line changes something, and the picture is drawn.
  board.erase(preset?.[1] ?? board.start);
  if (preset) panel.prepend(make("p.paper-title", `With “${preset[0]}” pressed`));
  else remove(panel, ".heads-metrics");
  remove(panel, ".switches-help");
}

function printSwitches(root) {
  const [menu, operator] = ["example", "operator"].map((name) => root.querySelector(`select[name=${name}]`));
  const panels = all(root, ".switches-example");
  const isPicture = root.querySelector(".mechanism, .heads");
  const isExercise = exerciseTitle(root);
  const [questions, tables] = [[], []];
  for (const [i, panel] of panels.slice(0, MOST_EXAMPLES).entries()) {
    root.style.display = "none"; // So that no picture is drawn for each erasure.
    if (menu) choose(menu, i);
    const board = switchboard(root, panel);
    const { every, name, presets } = board;
    board.erase([]);
    const whole = `${words(panel.querySelector(".switches-title"))}, with nothing erased.`;
    const isSentence = panel.querySelector(".switches-words");
    const text = () => [...(menu && !isSentence ? [make("p.paper-title", menu.options[i].text)] : []), ...exampleText(panel, board)];
    const parts = isSentence ? "" : `The parts: ${every.map(name).join("; ")}. `;
    questions.push(make("div.paper-case", ...text(), make("p", parts + whole)));
    tables.push(make("div.paper-case", ...text(), note(`${whole} Each loss from that is in brackets.`), erasureTable(board, operator)));
    if (!menu && every.length > FEW_PARTS && every.length <= GRID_PARTS && !presets.length) {
      const under = operator ? `, under “${operator.options[0].text}”` : "";
      tables.push(pairGrid(board, `With two parts erased${under}:`, board.without));
      if (isExercise) tables.push(pairGrid(board, `With only two parts kept${under}:`, board.only));
    }
    root.style.display = "";
    if (isPicture) pose(panel, board);
  }
  if (panels.length > MOST_EXAMPLES) tables.push(note(`These are ${MOST_EXAMPLES} of the ${panels.length} examples in the HTML book.`));
  const lead = isPicture ? panels : asksForGuess(root) ? questions : [];
  root.replaceChildren(root.querySelector("style"), ...lead, ...results(root, ...tables));
}
