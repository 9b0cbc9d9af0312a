// A Picker becomes its first view and some others, each of which changes one control.
// The longest list of up to `LONGEST_IN_FULL` values is printed in full. Any other gets its share
// of `OTHER_VIEWS`.
const [LONGEST_IN_FULL, OTHER_VIEWS] = [10, 7];

// At most `count` of the items, evenly spaced, with both ends if there is room for two.
function spread(items, count) {
  if (items.length <= count) return items;
  return Array.from({ length: count }, (_, i) => items[Math.round((i * (items.length - 1)) / Math.max(1, count - 1))]);
}

function printPicker(root) {
  const { labels } = JSON.parse(root.querySelector("script").textContent);
  const controls = all(root, ":scope > label > :is(input, select)");
  const view = root.querySelector(".picker-view");
  const start = controls.map((control) => control.selectedIndex ?? control.valueAsNumber);
  const name = (c) => words(controls[c].parentElement.firstElementChild);
  let isNarrow = true; // Whether two views fit side by side.

  function viewAt(setting) {
    controls.forEach((control, c) => choose(control, setting[c]));
    const title = setting.map((index, c) => `${name(c)}: ${labels[c][index]}`).join(" · ");
    const tables = all(view, "table");
    isNarrow &&= tables.length > 0 && tables.every((each) => each.offsetWidth < 0.48 * view.offsetWidth);
    return make("div.paper-case.paper-ruled", make("p.paper-title", title), ...view.cloneNode(true).childNodes);
  }

  const inFull = Math.max(...labels.map(({ length }) => length).filter((length) => length <= LONGEST_IN_FULL));
  const settings = labels.flatMap((values, c) => {
    const others = [...values.keys()].filter((index) => index !== start[c]);
    const taken = values.length === inFull ? others : spread(others, Math.ceil(OTHER_VIEWS / controls.length));
    return taken.map((index) => start.with(c, index));
  });

  const total = labels.reduce((product, values) => product * values.length, 1);
  const count = settings.length + 1;
  const rest = [...settings.map(viewAt), ...(count < total ? [note(`The HTML book has ${total} settings, of which ${count} are printed.`)] : [])];
  // A menu that starts at "choose a …" has no first view, so its choices are listed.
  const isPrompt = /^choose /.test(labels[0][start[0]]);
  const first = isPrompt ? make("p.paper-case", `${name(0)}: ${labels[0].toSpliced(start[0], 1).join(", ")}?`) : viewAt(start);
  if (isNarrow) for (const each of [first, ...rest]) each.classList.add("paper-half");
  root.replaceChildren(first, ...results(root, ...rest));
}
