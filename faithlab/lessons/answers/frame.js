// What the reader has entered, kept in this browser alone. Another tab may hold the same page, so
// a control loads its work again just before it changes and saves it, and gives `changed`, which is
// called when another tab has saved. If the browser refuses, the work lasts until the page closes.
function memory(root, name, changed = () => {}) {
  const key = `faithlab:${name}`;
  const note = root.querySelector(".frame-kept");
  let [text, refused] = [null, false];
  function attempt(action) {
    try {
      action();
      refused = false;
    } catch {
      refused = true;
    }
    note.textContent = refused ? "This browser will not keep your work." : "Your work stays in this browser.";
  }
  function load() {
    if (!refused) attempt(() => (text = localStorage.getItem(key)));
    try {
      return JSON.parse(text);
    } catch {
      return null;
    }
  }
  function save(value) {
    text = JSON.stringify(value);
    attempt(() => localStorage.setItem(key, text));
  }
  function clear() {
    text = null;
    attempt(() => localStorage.removeItem(key));
  }
  addEventListener("storage", (event) => [key, null].includes(event.key) && changed());
  // A page that the Back button restores has missed the other tabs' events.
  addEventListener("pageshow", (event) => event.persisted && changed());
  return { load, save, clear };
}

function switchOn(root) {
  for (const control of root.querySelectorAll("button, input")) control.disabled = false;
}
