// Self-checks, answer boxes, unfinished code and solutions.

// The titles of the folds that hold an answer. Any other fold is printed open, where it stands.
const ANSWER_FOLDS = ["Solution", "What happened", "What you should find"];
const rightAnswers = new Map();

function printSelfCheck(box) {
  const choices = all(box, "details");
  const letter = (i) => `(${String.fromCharCode(97 + i)}) `;
  const feedback = choices.map((choice, i) => {
    const body = choice.querySelector(".sd-card-body");
    body.firstElementChild.prepend(letter(i));
    return [...body.children];
  });
  choices.forEach((choice, i) => {
    choice.replaceWith(make("p.paper-choice", letter(i), ...choice.querySelector(".sd-summary-text").childNodes));
  });
  box.append(setAside("To check your choice", `Check yourself: ${sectionTitle(box)}`, ...feedback.flat()));
}

// An answer box becomes lines to write on. Its right answers join the solution that follows it.
function printBlanks(box) {
  const { blanks } = JSON.parse(box.querySelector("script").textContent.match(/^answers\(root, (.*)\);$/m)[1]);
  const labels = all(box, "label");
  box.replaceChildren(box.querySelector("style"), ...labels.map((label) => make("div.paper-blank", ...label.cloneNode(true).childNodes)));
  const right = labels.map((label, i) => make("li", `${words(label.firstChild)}: `, make("b", `${blanks[i].answer}`.replace("-", "−"))));
  rightAnswers.set(box.closest(".cell"), make("ul", ...right));
}

// Unfinished code loses the lines that work only when it is run, and gains room to write.
function printAttempt(cell) {
  const listing = cell.querySelector("pre");
  const forRunning = /^(# Stuck\?|# from faithlab\.reference |from \S+ import check|check\w*\().*\n?/gm;
  listing.textContent = listing.textContent.replace(forRunning, "").trim();
}

// Takes a fold that holds an answer, with the right answers before it and the code after it.
function printFold(fold) {
  const [heading, ...parts] = fold.children;
  const title = words(heading);
  if (!ANSWER_FOLDS.includes(title)) return;
  for (const cell of earlierSiblings(fold).filter((each) => rightAnswers.has(each))) {
    parts.unshift(rightAnswers.get(cell));
    rightAnswers.delete(cell);
  }
  while (fold.nextElementSibling?.matches(".tag_solution")) {
    parts.push(fold.nextElementSibling);
    fold.nextElementSibling.remove();
  }
  const exercise = exerciseTitle(fold);
  const name = exercise ? `Exercise ${exercise}` : sectionTitle(fold);
  fold.replaceWith(setAside(`For ${title === "Solution" ? "the solution" : title.toLowerCase()}`, name, ...parts));
}
