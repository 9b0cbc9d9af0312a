// What a cell shows: the book's own output, until a run replaces it.
export const make = (tag, className, textContent = "") =>
  Object.assign(document.createElement(tag), { className, textContent });

export function output(cell) {
  const input = cell.querySelector(".cell_input");
  const stored = cell.querySelector(".cell_output");
  const live = make("div", "cell_output live-output docutils container tex2jax_ignore mathjax_ignore");
  // A solution's output lies in its fold. Other folds hold only the code.
  (cell.matches(".tag_hide-input") ? input.closest("details") : input).after(live);

  function choose(isLive) {
    live.replaceChildren();
    stored?.classList.toggle("live-replaced", isLive);
  }

  const kinds = {
    start: () => choose(true),
    text(text) {
      if (!live.lastChild?.matches(".live-text")) live.append(make("pre", "live-text"));
      // A progress bar returns to the start of its line.
      if (text.includes("\r")) live.lastChild.textContent = (live.lastChild.textContent + text).replace(/.*\r/g, "");
      else live.lastChild.append(text);
    },
    html(html) {
      const box = live.appendChild(make("div", "output text_html"));
      // Unlike innerHTML, this runs the script that a control carries.
      box.append(document.createRange().createContextualFragment(html));
      box.dispatchEvent(new Event("faithlab-output", { bubbles: true }));
    },
    image(png) {
      const alt = stored?.querySelector("img")?.alt ?? "The figure that this cell drew";
      live.append(Object.assign(make("img", ""), { alt, src: `data:image/png;base64,${png}` }));
    },
    error: (text) => live.append(make("pre", "live-error", text)),
  };
  return { hasStored: Boolean(stored), show: (kind, text) => kinds[kind](text), restore: () => choose(false) };
}
