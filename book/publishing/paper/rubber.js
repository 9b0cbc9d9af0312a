// Rubber keeps its first picture, and gains a table of every picture under every preset.
function printRubber(root) {
  const menu = root.querySelector("select");
  const presets = all(root, ".switches-presets button");
  const restore = presets.pop();

  function outcome(button) {
    button.click();
    const answers = all(root, ".switches-readout").map((readout) => {
      const [title, turned] = [".switches-title", ".switches-turned"].map((part) => words(readout.querySelector(part)));
      return make("div", `${title}. `, make("b", turned));
    });
    return make("div", root.querySelector(".rubber-grid").cloneNode(true), ...answers);
  }

  const rows = [...menu.options].map((option) => {
    choose(menu, option.index);
    const cells = [restore, ...presets].map(outcome);
    restore.click();
    return [option.text, ...cells];
  });
  choose(menu, 0);
  root.querySelector("label").replaceWith(make("p.paper-title", `The picture is ${menu.options[0].text}.`));
  remove(root, ".switches-help, .switches-presets, .rubber-count");
  root.append(...results(root, table(["picture", "Nothing rubbed out", ...presets.map(words)], rows)));
}
