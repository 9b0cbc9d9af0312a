// Follows the switches, and shows what each head does and both metrics. Bit t of `kept` is head t.
function diagram(root, { unit, examples: [{ answers }] }, { places, looks, adds }) {
  const heads = [...root.querySelectorAll(".heads button")];
  const text = (value) => (Math.round(100 * value) / 100).toFixed(2).replace("-", "−");
  const drops = answers.flatMap((table) => table.map((value) => table.at(-1) - value));
  const [low, high] = [Math.min(...drops), Math.max(...drops)];
  const share = (drop) => `${(100 * (drop - low)) / (high - low)}%`;

  function show() {
    const kept = heads.reduce((sum, head, t) => sum + (head.matches("[aria-checked=true]") << t), 0);
    const operator = root.querySelector("select[name=operator]").selectedIndex;
    heads.forEach((head, t) => {
      const [place, added] = [places[looks[operator][kept][t]], adds[operator][kept][t]];
      const erased = !((kept >> t) & 1);
      head.querySelector(".heads-looks").textContent = erased ? "erased" : `looks at ${place}`;
      head.querySelector(".heads-adds").textContent = `adds ${text(added / 100)}`;
      head.dataset.sign = Math.sign(added);
    });
    const table = answers[operator];
    // Comprehensiveness keeps the heads that are on, and sufficiency those that are off.
    const left = [table[kept], table[kept ^ (table.length - 1)]];
    root.querySelectorAll(".heads-metric").forEach((metric, i) => {
      const drop = table.at(-1) - left[i];
      metric.querySelector("b").textContent = text(drop / unit);
      metric.querySelector("span").textContent = text(left[i] / unit);
      const [from, to] = [Math.min(0, drop), Math.max(0, drop)].map(share);
      metric.style.cssText = `--zero: ${share(0)}; --from: ${from}; --to: ${to}`;
    });
  }

  // The operator's menu goes below the metrics, so that a phone shows both at once.
  root.querySelector(".switches-presets").before(root.querySelector("label"));
  // These events reach the root after the switches' own listeners have run.
  for (const event of ["click", "input"]) root.addEventListener(event, show);
  window.addEventListener("pageshow", show);
  show();
}
