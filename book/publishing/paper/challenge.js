// The challenge becomes its first round of cases, and a table in which to look up an erasure.
const CHALLENGE_CASES = 5;

function printChallenge(root) {
  const part = (name) => root.querySelector(`.challenge-${name}`);
  const chips = all(root, "[role=switch]");
  const verdicts = all(root, ".do-accuse");
  const budget = parseInt(words(part("budget")));
  const letter = (t) => String.fromCharCode(65 + t);
  const erasures = chips.flatMap((_, i) => combinations(chips.length, i + 1));

  function ask(parts) {
    for (const t of parts) chips[t].click();
    root.querySelector(".do-ask").click();
    return words(part("reply")).match(/\d\.\d+/)[0];
  }

  // The reveal after a verdict with no erasures, less what it says about that verdict.
  function solution() {
    const [headline, ...rest] = part("reveal").cloneNode(true).children;
    const [model, evidence, limit] = rest.flatMap((each, i) => (each.matches(".challenge-step") ? [i] : []));
    const lines = (from, to) => rest.slice(from, to).map((each) => (each.matches("ul") ? each : make(each.matches(".challenge-step") ? "p.paper-title" : "p", words(each))));
    const proof = [make("p.paper-title", "The fewest erasures that prove it"), rest[limit - 1]];
    return [make("p", make("b", words(headline.lastChild))), ...lines(model, evidence), ...proof, ...lines(limit)];
  }

  const cases = Array.from({ length: CHALLENGE_CASES }, (_, i) => {
    choose(root.querySelector("select"), i);
    verdicts.at(-1).click(); // After a verdict, erasures are free.
    const title = `Case ${i + 1}`;
    const box = make(
      "div.paper-case.paper-ruled",
      make("p.paper-title", title),
      make("p", words(part("story").parentElement)),
      part("claims").cloneNode(true),
      make("p", `The parts: ${chips.map((chip, t) => `${words(chip)} (${letter(t)})`).join(", ")}.`),
      make("p", `Your verdict: ${verdicts.map((button) => `☐\u00a0${words(button)}`).join("\u2003")}`),
      setAside("For the hidden model", `The challenge: ${title.toLowerCase()}`, ...solution()),
    );
    return { title, box, confidences: erasures.map(ask) };
  });

  const rows = erasures.map((parts, row) => [parts.map(letter).join(" "), ...cases.map(({ confidences }) => confidences[row])]);
  const how = `To ask the model, look up an erasure in the table after the cases. Keep the rest of the table covered, and read at most ${budget} numbers for each case.`;
  const lookUp = [make("p.paper-title", "The model’s confidence after each erasure"), table(["parts erased", ...cases.map(({ title }) => title)], rows)];
  root.replaceChildren(root.querySelector("style"), make("p", how), ...cases.map(({ box }) => box), make("div.paper-case", ...lookUp));
}
