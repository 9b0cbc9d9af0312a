// Brings to life the HTML that faithlab.lessons.explorer.static writes.
function wakeExplorer(root) {
  const { presets, recipe, templates, words } = explorerData;
  const { fill, values } = explorerValues;
  const all = (selector) => [...root.querySelectorAll(selector)];
  const [sliders, switches] = [all("input[type=range]"), all("input[type=checkbox]")];
  const views = all("[data-view]");
  const probe = explorerTraining(recipe).generator(recipe.probe);
  let models;
  // The model on show: its settings, and its audit or its error.
  let shown;
  // Whether the sliders have reached a known model since the worker began its job.
  let overtaken;

  // Replacing elements makes the theme restyle much of the page, which costs most of a frame. So
  // find the text and attribute nodes that stand where the template has slots, and write to those.
  function* slotted(node, pattern) {
    if (pattern.nodeValue?.includes("{")) yield [node, pattern.nodeValue];
    for (const slot of pattern.attributes ?? []) yield* slotted(node.getAttributeNode(slot.name), slot);
    for (const [i, child] of pattern.childNodes.entries()) yield* slotted(node.childNodes[i], child);
  }
  const slots = views.flatMap((view) => {
    const template = document.createElement("template");
    template.innerHTML = templates[view.dataset.view];
    return [...slotted(view, template.content)];
  });

  const write = (node, text) => {
    if (node.nodeValue !== text) node.nodeValue = text;
  };

  const announce = (state, error = "") => {
    write(root.querySelector(".explorer-status").firstChild, fill(words[state], { error }));
    if (root.dataset.state !== state) root.dataset.state = state;
    for (const view of views) view.toggleAttribute("hidden", Boolean(error));
    // A screen reader then waits for the verdict that belongs to the sliders.
    root.querySelector("[role=status]").ariaBusy = state === "busy";
  };

  const adopt = ({ settings, weights, error }) => {
    shown = { settings, error, run: weights && explorerAudit.audit(probe(settings), weights, shown?.run) };
  };

  // A question and its answer are true of one preset's settings only.
  const ask = (settings) => {
    const matches = (label) => sliders.every(({ name }) => presets[label][name] === settings[name]);
    const preset = Object.keys(presets).find(matches) ?? "";
    for (const question of all("[data-preset]")) question.toggleAttribute("hidden", question.dataset.preset !== preset);
  };

  const update = () => {
    for (const slider of sliders) write(slider.nextElementSibling.firstChild, slider.value);
    const settings = Object.fromEntries(sliders.map((s) => [s.name, s.valueAsNumber]));
    ask(settings);
    // An audit covers every k and every switch, so those need no new model.
    const current = () => sliders.every(({ name }) => name === "k" || shown?.settings[name] === settings[name]);
    const weights = !current() && models.lookUp(settings);
    if (weights) adopt({ settings, weights });
    if (current()) overtaken = true;
    else if (models.train(settings)) overtaken = false;

    if (shown?.run) {
      const found = values(shown.run, { ...shown.settings, k: settings.k }, switches.map((s) => s.checked));
      for (const [node, template] of slots) write(node, fill(template, found));
    }
    announce(current() ? (shown.error ? "failed" : "ready") : "busy", shown?.error);
  };

  const trained = (model) => {
    if (!overtaken) adopt(model);
    update();
  };

  const giveUp = () => {
    window.removeEventListener("pageshow", update);
    for (const control of all("input, button")) control.disabled = true;
    announce("failed", "this browser could not run the web worker that trains the model.");
  };

  for (const button of all("button")) {
    button.addEventListener("click", () => {
      for (const slider of sliders) slider.value = presets[button.textContent][slider.name];
      for (const box of switches) box.checked = true;
      for (const answer of all("details")) answer.open = false;
      update();
    });
  }
  root.addEventListener("input", update);

  try {
    models = explorerModels(trained, giveUp);
  } catch {
    giveUp();
    return;
  }
  for (const control of all("input, button")) control.disabled = false;
  // Going back to the page restores the controls without an input event.
  window.addEventListener("pageshow", update);
  update();
}

document.querySelectorAll(".faithlab-explorer").forEach(wakeExplorer);
// A live cell has made new HTML.
document.addEventListener("faithlab-output", ({ target }) => target.querySelectorAll(".faithlab-explorer").forEach(wakeExplorer));
