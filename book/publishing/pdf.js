// Readies a page of the book for paper, and returns its title. The scripts in `paper` come first.
async () => {
  const article = document.querySelector("article.bd-article");
  const each = (selector, action) => all(article, selector).forEach((part) => action(part));

  remove(article, ".tag_hide-input > details.hide, .run-this-page, .headerlink");
  remove(article, ".cm-editor, .live-bar, .copybtn, .toggle-button, button.enlarge");
  each("details.hide", (fold) => fold.replaceWith(...all(fold, ":scope > :not(summary)")));
  each("details", (fold) => (fold.open = true));
  each(".toggle-hidden", (box) => box.classList.remove("toggle-hidden"));
  // Chromium records where a section lies only if the same page links to it.
  each("section[id]", (section) => article.append(Object.assign(make("a"), { href: `#${section.id}` })));
  document.body.replaceChildren(article.closest(".bd-content").cloneNode(false));
  document.body.firstChild.append(article);

  each(".faithlab-switches:has(.switches-example .switches-readout)", printSwitches);
  each(".faithlab-switches:has(.claims-answer)", printClaims);
  each(".rubber", printRubber);
  each(".faithlab-picker", printPicker);
  each(".faithlab-challenge", printChallenge);
  for (const explorer of all(article, ".faithlab-explorer")) await printExplorer(explorer);
  each(".faithlab-answers", printBlanks);
  each(".admonition.question", printSelfCheck);
  each(".tag_attempt", printAttempt);
  each(".admonition.dropdown", printFold);
  appendAnswers(article);

  // The switches of the two pictures stay, as their labels.
  const dead = article.querySelector("input, select, button:not(.mechanism *, .heads *)");
  if (dead) throw new Error(`Nothing in book/publishing/paper prints ${dead.outerHTML}`);

  await Promise.all(all(article, "img").map((image) => image.decode()));
  await document.fonts.ready;
  // A picture is drawn to its new width in the next frame.
  for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
  return article.querySelector("h1").textContent;
}
