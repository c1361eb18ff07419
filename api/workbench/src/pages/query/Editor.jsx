// CodeMirror for SPARQL, and for Turtle, whose tokens are a part of it.
// Faults come from the server's own parser, so they are the ones that a run would meet.
import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  StreamLanguage,
  syntaxHighlighting,
} from "@codemirror/language";
import { sparql } from "@codemirror/legacy-modes/mode/sparql";
import { setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useLayoutEffect, useRef } from "preact/hooks";
import { get, inLanguage } from "../../core/api.js";
import { completions } from "./completion.js";

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.standard(tags.variableName)], class: "token-keyword" },
  { tag: tags.local(tags.variableName), class: "token-variable" },
  { tag: tags.special(tags.variableName), class: "token-variable" },
  { tag: tags.atom, class: "token-name" },
  { tag: [tags.string, tags.meta], class: "token-string" },
  { tag: tags.comment, class: "token-comment" },
]);

/** The word at a fault's line and column, or the last character if the text ends there. */
function rangeOf({ line, column }, document) {
  const found = document.line(Math.min(line ?? 1, document.lines));
  const from = found.from + [...found.text].slice(0, (column ?? 1) - 1).join("").length;
  const length = document.sliceString(from, found.to).match(/^\S*/)[0].length;
  return length ? { from, to: from + length } : { from: Math.max(0, from - 1), to: from };
}

/** Typing over a selection. Left to itself, Chromium would add an inline style, which the security policy forbids. */
function typeOver({ inputType, data }, view) {
  const { from, to } = view.state.selection.main;
  if (inputType !== "insertText" || from === to || !data) return false;
  const typed = () => view.state.update(view.state.replaceSelection(data), { userEvent: "input.type" });
  const handled = view.state.facet(EditorView.inputHandler).some((handle) => handle(view, from, to, data, typed));
  if (!handled) view.dispatch(typed());
  return true;
}

export function Editor({ value, fault, onValue, onRun, syntax = "SPARQL" }) {
  const parent = useRef(null);
  const view = useRef(null);
  const latest = useRef(null);
  latest.current = { onValue, onRun };

  useLayoutEffect(() => {
    let names;
    const vocabulary = () =>
      (names ??= get("/api/vocabulary", inLanguage()).catch(() => ({ classes: [], properties: [] })));
    const run = () => (latest.current.onRun?.(), true);
    view.current = new EditorView({
      parent: parent.current,
      doc: value,
      extensions: [
        EditorView.lineWrapping,
        EditorView.cspNonce.of(document.querySelector("meta[name=style-nonce]").content),
        EditorView.contentAttributes.of({ "aria-label": syntax }),
        EditorView.updateListener.of(
          (update) => update.docChanged && latest.current.onValue(update.state.doc.toString()),
        ),
        EditorView.domEventHandlers({ beforeinput: typeOver }),
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Tab", run: acceptCompletion },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        autocompletion({ override: [completions(vocabulary, syntax === "SPARQL")], icons: false }),
        StreamLanguage.define(sparql),
        syntax === "Turtle" ? EditorView.lineWrapping : [],
        syntaxHighlighting(COLOURS),
        [lineNumbers(), history(), closeBrackets(), bracketMatching(), indentOnInput()],
      ],
    });
    return () => view.current.destroy();
  }, []);

  useLayoutEffect(() => {
    const { doc } = view.current.state;
    if (doc.toString() !== value) view.current.dispatch({ changes: { from: 0, to: doc.length, insert: value } });
  }, [value]);

  useLayoutEffect(() => {
    const { state } = view.current;
    const marks = fault
      ? [{ ...rangeOf(fault, state.doc), severity: "error", message: fault.error.split("\n")[0] }]
      : [];
    view.current.dispatch(setDiagnostics(state, marks));
  }, [fault]);

  return <div class="editor" ref={parent} />;
}
