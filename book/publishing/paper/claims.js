// ClickableClaims becomes each answer with its passages, and then the evidence for each claim.
function printClaims(root) {
  const cases = all(root, ".switches-example").flatMap((panel) => {
    const [passages, ...views] = panel.querySelector(".claims-views").children;
    const claims = all(panel, ".claims-answer button").map(words);
    const evidence = views.map((view, i) => make("div.paper-case.claims-views", make("p.paper-title", claims[i]), ...view.childNodes));
    const answer = [make("b", "Answer:"), make("ul", ...claims.map((claim) => make("li", claim)))];
    return [make("div.paper-case.paper-ruled", panel.firstElementChild, passages, ...answer), ...results(root, ...evidence)];
  });
  root.replaceChildren(root.querySelector("style"), ...cases);
}
