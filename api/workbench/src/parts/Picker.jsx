// A text box that completes the names of resources, and works by keyboard alone.
import { useId, useState } from "preact/hooks";
import { get, inLanguage } from "../core/api.js";
import { useDraft, useLoad, useSettled } from "../core/hooks.js";
import { shorten, termOf } from "../core/terms.js";
import { Icon } from "./basics.jsx";

const looksLikeIri = (text) => /^(<[^\s>]+>|[\w.-]*:\S+)$/.test(text);

const resources = async (text, signal) =>
  (await get("/api/complete", inLanguage({ text, limit: 8 }), signal)).map((found) => ({
    term: termOf(found.iri),
    label: found.label,
    note: [found.matched !== found.label && `“${found.matched}”`, found.classes[0]?.label].filter(Boolean).join(" · "),
  }));

/** Suggestions from a fixed list of `{iri, label}`, such as the store's properties. */
export const among = (list) => async (text) =>
  list
    .filter(
      ({ iri, label }) => `${label} ${iri}`.toLowerCase().includes(text.toLowerCase()) || shorten(iri).startsWith(text),
    )
    .sort(
      (a, b) =>
        b.label.toLowerCase().startsWith(text.toLowerCase()) - a.label.toLowerCase().startsWith(text.toLowerCase()),
    )
    .slice(0, 8)
    .map(({ iri, label }) => ({ term: termOf(iri), label, note: shorten(iri) }));

/**
 * `onPick` gets a suggestion's term and label, or an IRI as it was typed. Enter on other text calls `onWords` where
 * that is given, and else takes the first suggestion. With `clears`, the box is emptied afterwards.
 */
export function Picker({ value = "", onPick, onWords, suggest = resources, icon, clears, kind = "", label, ...rest }) {
  const [text, setText] = useDraft(value);
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const id = useId();
  const typed = useSettled(text.trim(), 90);
  const found = useLoad(open && typed && ((signal) => suggest(typed, signal)), [typed]);
  const options = (text.trim() && found.data) || [];
  const shown = open && (options.length > 0 || (!onWords && found.data && !looksLikeIri(typed)));

  function finish(act, left) {
    setOpen(false);
    setActive(-1);
    setText(clears ? "" : left);
    act();
  }
  const pick = (option) => finish(() => onPick(option.term, option.label), option.label);

  async function enter() {
    const words = text.trim();
    if (options[active]) return pick(options[active]);
    if (looksLikeIri(words)) return pick({ term: words, label: words });
    if (onWords) return finish(() => onWords(words), words);
    const [first] = words ? await suggest(words).catch(() => []) : [];
    if (first) pick(first);
  }

  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step || event.key === "Enter") event.preventDefault();
    if (step) setActive(((active + 1 + step + options.length + 1) % (options.length + 1)) - 1);
    if (step || event.key === "Escape") setOpen(Boolean(step));
    if (event.key === "Enter") enter();
  }

  return (
    <div class={`picker ${kind}`}>
      {icon && <Icon of={icon} />}
      <input
        type="text"
        role="combobox"
        autocomplete="off"
        spellcheck={false}
        aria-label={label}
        aria-autocomplete="list"
        aria-expanded={Boolean(shown)}
        aria-controls={id}
        aria-activedescendant={options[active] && `${id}-${active}`}
        value={text}
        onInput={(event) => (setText(event.target.value), setOpen(true), setActive(-1))}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
        {...rest}
      />
      {shown && (
        <ul class="popup" role="listbox" id={id} onMouseDown={(event) => event.preventDefault()}>
          {options.map((option, at) => (
            <li
              role="option"
              id={`${id}-${at}`}
              aria-selected={at === active}
              onClick={(event) => (event.preventDefault(), pick(option))}
            >
              <span>{option.label}</span>
              <small>{option.note}</small>
            </li>
          ))}
          <li class="hint" role="presentation">
            {onWords ? `Press Enter to search for “${text.trim()}”` : options.length ? "" : "Nothing has this name"}
          </li>
        </ul>
      )}
    </div>
  );
}
