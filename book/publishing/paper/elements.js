// Building blocks for what stands on paper in a control's place.
const all = (root, selector) => [...root.querySelectorAll(selector)];
const remove = (root, selector) => all(root, selector).forEach((part) => part.remove());
const words = (node) => node.textContent.replace(/\s+/g, " ").trim();

// `make("p.note", …)` is a paragraph of the class "note". Strings go in as text.
function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children);
  return made;
}

const note = (text) => make("p.paper-note", text);

function table(header, rows) {
  const row = (tag, cells) => make("tr", ...cells.map((cell) => make(tag, cell)));
  const body = make("tbody", ...rows.map((cells) => row("td", cells)));
  return make("table.paper-table", make("thead", row("th", header)), body);
}

// Sets a menu or a slider as a reader would.
function choose(control, index) {
  if (control.matches("select")) control.selectedIndex = index;
  else control.value = index;
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
}

// Every way to pick `size` of the positions below `count`.
function combinations(count, size, from = 0) {
  if (!size) return [[]];
  const firsts = Array.from({ length: count - from }, (_, i) => from + i);
  return firsts.flatMap((first) => combinations(count, size - 1, first + 1).map((rest) => [first, ...rest]));
}
