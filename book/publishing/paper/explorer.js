// The explorer becomes each preset's picture and question, and then the full results of the first.
async function printExplorer(root) {
  const view = (name) => root.querySelector(`[data-view=${name}]`);
  const presets = all(root, ".explorer-presets button");

  async function press(button) {
    button.click();
    while (root.dataset.state === "busy") await new Promise((resume) => setTimeout(resume, 50));
    if (root.dataset.state !== "ready") throw new Error(words(root.querySelector(".explorer-status")));
  }

  const cases = [];
  for (const button of presets) {
    await press(button);
    const [question, answer] = all(root, ".explorer-question:not([hidden]) p").map((p) => p.cloneNode(true));
    const pointer = setAside("To check your reasoning", `The explorer: ${words(button)}`, answer);
    const text = make("div", question, make("p", words(view("verdict"))), pointer);
    cases.push(make("div.paper-case.paper-ruled.paper-preset", text, view("picture").cloneNode(true)));
  }

  await press(presets[0]);
  const erasures = all(root, "input[type=checkbox]").map((box) => {
    box.click();
    const confidence = words(view("profile").querySelector(".explorer-confidence strong"));
    box.click();
    return [box.name, confidence];
  });
  const confidences = view("profile").querySelector(".explorer-confidence");
  const whole = words(confidences.firstElementChild).replace(" now", "");
  confidences.replaceChildren(note(`${whole}, with nothing erased.`), table(["erased alone", "confidence"], erasures));
  const profile = make("p.paper-title", words(root.querySelector("legend")).split(":")[0]);
  root.replaceChildren(
    root.querySelector("style"),
    ...cases,
    make("p.paper-title", `The full results for “${words(presets[0])}”`),
    view("results"),
    make("div.paper-case", profile, view("profile")),
  );
}
