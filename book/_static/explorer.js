// Connects the HTML that faithlab.ui.explorer_static writes to a worker that retrains the model.
for (const root of document.querySelectorAll(".faithlab-explorer")) {
  const { presets, recipe, templates, words } = explorerData;
  const { fill, values } = explorerValues;
  const all = (selector) => [...root.querySelectorAll(selector)];
  const [sliders, switches] = [all("input[type=range]"), all("input[type=checkbox]")];
  const views = all("[data-view]");
  const source = new Blob([`(${explorerWorker})()`], { type: "text/javascript" });
  const worker = new Worker(URL.createObjectURL(source));
  // The latest request, and the worker's reply to it once there is one.
  let wanted, reply;

  const show = (state, error = "") => {
    root.dataset.state = state;
    root.classList.toggle("explorer-stale", state === "busy");
    root.querySelector(".explorer-status").textContent = fill(words[state], { error });
    for (const view of views) view.setAttribute("aria-busy", state === "busy");
  };

  const update = () => {
    for (const slider of sliders) slider.nextElementSibling.textContent = slider.value;
    const settings = Object.fromEntries(sliders.map((s) => [s.name, s.valueAsNumber]));
    // A reply covers every k and every switch, so those need no retraining.
    const id = JSON.stringify({ ...settings, k: undefined });
    if (id !== wanted) {
      [wanted, reply] = [id, undefined];
      worker.postMessage({ id, settings });
    }
    if (!reply) return show("busy");
    const found = reply.run && values(reply.run, settings, switches.map((s) => s.checked));
    for (const view of views) view.innerHTML = found ? fill(templates[view.dataset.view], found) : "";
    show(found ? "ready" : "failed", reply.error);
  };

  worker.onmessage = ({ data }) => {
    if (data.id !== wanted) return;
    reply = data;
    update();
  };
  worker.onerror = (event) => {
    for (const control of all("input, button")) control.disabled = true;
    reply = { error: event.message ?? "this browser refused to start a web worker" };
    update();
  };
  worker.postMessage({ recipe });

  for (const button of all("button")) {
    button.addEventListener("click", () => {
      for (const slider of sliders) slider.value = presets[button.textContent][slider.name];
      for (const box of switches) box.checked = true;
      update();
    });
  }
  for (const control of all("input, button")) control.disabled = false;
  root.addEventListener("input", update);
  // Going back to the page restores the controls without an input event.
  window.addEventListener("pageshow", update);
  update();
}
