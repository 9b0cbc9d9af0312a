// A cell's editor. Tab is left to the browser, so that it moves on to the buttons.
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Decoration, EditorView, keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

// CodeMirror's gutter guesses the lines' heights until it is on screen, so the page would jump.
const lineNumbers = EditorView.decorations.compute(["doc"], ({ doc }) => {
  const mark = (_, i) => Decoration.line({ attributes: { "data-line": `${i + 1}` } }).range(doc.line(i + 1).from);
  return Decoration.set(Array.from({ length: doc.lines }, mark));
});

export function editor({ text, label, typed, run }) {
  const view = new EditorView({
    doc: text,
    extensions: [
      keymap.of([
        ...["Shift-Enter", "Mod-Enter"].map((key) => ({ key, run: () => (run(), true) })),
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      pythonLanguage,
      syntaxHighlighting(classHighlighter),
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      history(),
      lineNumbers,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && typed()),
    ],
  });
  // Sphinx takes a slash as its shortcut for the search.
  view.dom.addEventListener("keydown", (event) => event.stopPropagation());
  return {
    element: view.dom,
    get text() {
      return view.state.doc.toString();
    },
    set text(insert) {
      if (insert === this.text) return;
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, annotations: isolateHistory.of("full") });
    },
  };
}
