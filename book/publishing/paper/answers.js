// Answers stand apart, in a section at the end of the chapter. A pointer keeps each one's place.
const answerOf = new Map();

function earlierSiblings(node) {
  const before = node.previousElementSibling;
  return before ? [before, ...earlierSiblings(before)] : [];
}

const sectionTitle = (node) => words(node.closest("section").querySelector("h1, h2, h3"));
// The bold start of the exercise that `node` belongs to, such as "2. A way to cheat.", if any.
const exerciseTitle = (node) =>
  earlierSiblings(node.closest("section > *"))
    .flatMap((each) => all(each, ":scope > strong:first-child").map(words))
    .find((title) => /^\d+\. /.test(title));

// Sets `parts` aside, and returns the pointer to put in their place.
function setAside(lead, title, ...parts) {
  const pointer = make("p.paper-pointer", lead);
  answerOf.set(pointer, make("div.paper-answer", make("h3", title), ...parts));
  return pointer;
}

function asksForGuess(control) {
  const lead = earlierSiblings(control.closest(".cell")).find((each) => each.matches("p"));
  return lead && !exerciseTitle(control) && /\bguess\b|decide first/i.test(words(lead));
}

// A control's results follow it, unless the text has just asked the reader to guess them.
function results(control, ...parts) {
  if (!asksForGuess(control)) return parts;
  const output = make("div.cell_output", make("div.faithlab", ...parts));
  return [setAside("Guess first. For the results", sectionTitle(control), output)];
}

function appendAnswers(article) {
  const answers = all(article, ".paper-pointer").map((pointer, i) => {
    const [answer, label] = [answerOf.get(pointer), `A${i + 1}`];
    answer.id = `paper-${label}`;
    answer.firstChild.prepend(`${label}. `);
    const link = Object.assign(make("a", `answer ${label}`), { href: `#${answer.id}` });
    pointer.append(", see ", link, " at the end of this chapter.");
    return answer;
  });
  const heading = make("h2", `Answers: ${words(article.querySelector("h1"))}`);
  if (answers.length) article.append(make("section.paper-answers", heading, ...answers));
}
