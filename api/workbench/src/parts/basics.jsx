// The small pieces that every page is made of.
import { Check, ChevronLeft, ChevronRight, Copy } from "lucide";
import { h } from "preact";
import { useState } from "preact/hooks";
import { number, percent } from "../core/format.js";
import { useTitle } from "../core/hooks.js";

export const Icon = ({ of }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    {of.map(([tag, attributes]) => h(tag, attributes))}
  </svg>
);

export function Heading({ title, above, actions, children }) {
  useTitle(title);
  return (
    <header class="heading">
      <div>
        {above}
        <h1>{title}</h1>
        {children && <div class="lead">{children}</div>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </header>
  );
}

export const Card = ({ title, note, actions, flush, children }) => (
  <section class={flush ? "card flush" : "card"} aria-label={typeof title === "string" ? title : undefined}>
    {(title || actions) && (
      <header>
        {title && <h2>{title}</h2>}
        {note != null && <span class="muted small">{note}</span>}
        {actions && <div class="row push">{actions}</div>}
      </header>
    )}
    {children}
  </section>
);

/** A button, or with `href` a link that looks like one. Without children, `label` names it. */
export function Button({ icon, kind = "", label, children, ...rest }) {
  const Tag = rest.href ? "a" : "button";
  return (
    <Tag
      type={rest.href ? undefined : "button"}
      class={`button ${kind} ${children ? "" : "square"}`}
      aria-label={label}
      title={label}
      {...rest}
    >
      {icon && <Icon of={icon} />}
      {children}
    </Tag>
  );
}

export function CopyButton({ text, children, icon = Copy, ...rest }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    const value = typeof text === "function" ? text() : text;
    if (!navigator.clipboard) return prompt("Copy this:", value); // browsers give no clipboard to plain HTTP
    await navigator.clipboard.writeText(value);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <Button icon={copied ? Check : icon} onClick={copy} {...rest}>
      {children && (copied ? "Copied" : children)}
    </Button>
  );
}

/** A button that opens a list of actions. `items` are pairs of a name and what to do. */
export function Menu({ icon, label, items }) {
  const close = (event) => event.currentTarget.closest("details").removeAttribute("open");
  return (
    <details
      class="menu"
      onKeyDown={(event) => event.key === "Escape" && close(event)}
      onFocusOut={(event) => event.currentTarget.contains(event.relatedTarget) || close(event)}
    >
      <summary class="button">
        <Icon of={icon} />
        {label}
      </summary>
      <div class="popup" onClick={close} onMouseDown={(event) => event.preventDefault()}>
        {items.map(([name, act]) => (
          <button type="button" onClick={act}>
            {name}
          </button>
        ))}
      </div>
    </details>
  );
}

export const Badge = ({ tone = "neutral", children, ...rest }) => (
  <span class={`badge ${tone}`} {...rest}>
    {children}
  </span>
);

export const Stat = ({ value, label, tone = "" }) => (
  <div class={`stat ${tone}`}>
    <strong>{typeof value === "number" ? number(value) : value}</strong>
    <span>{label}</span>
  </div>
);

export const Meter = ({ share }) => (
  <span class="meter" aria-hidden="true">
    <span style={{ width: `${Math.max(0, Math.min(1, share || 0)) * 100}%` }} />
  </span>
);

/** A meter with its figure, which lines up in a column. */
export const Score = ({ share, children = percent(share) }) => (
  <span class="score">
    <Meter share={share} />
    <span>{children}</span>
  </span>
);

export const Field = ({ label, hint, children }) => (
  <div class="field">
    <label>
      <span>{label}</span>
      {children}
    </label>
    {hint && <small>{hint}</small>}
  </div>
);

export const Input = ({ onValue, ...rest }) => (
  <input type="text" spellcheck={false} onInput={(event) => onValue(event.target.value)} {...rest} />
);
export const TextArea = ({ onValue, ...rest }) => (
  <textarea spellcheck={false} onInput={(event) => onValue(event.target.value)} {...rest} />
);

/** `options` are pairs of a value and its name. */
export const Select = ({ options, onValue, ...rest }) => (
  <select onChange={(event) => onValue(event.target.value)} {...rest}>
    {options.map(([value, name]) => (
      <option value={value}>{name}</option>
    ))}
  </select>
);

export const Checkbox = ({ onValue, children, ...rest }) => (
  <label class="check">
    <input type="checkbox" onChange={(event) => onValue(event.target.checked)} {...rest} />
    {children}
  </label>
);

export const Form = ({ onSubmit, ...rest }) => (
  <form onSubmit={(event) => (event.preventDefault(), onSubmit())} {...rest} />
);

/** Links between views of one thing. `tabs` are triples of a name, an address and whether it is shown. */
export const Tabs = ({ label, tabs }) => (
  <nav class="tabs" aria-label={label}>
    {tabs.map(([name, href, current]) => (
      <a href={href} aria-current={current ? "true" : undefined}>
        {name}
      </a>
    ))}
  </nav>
);

export const Pager = ({ offset, size, total, onMove }) =>
  (total > size || offset > 0) && (
    <div class="pager">
      <span>
        {number(Math.min(total, offset + 1))}–{number(Math.min(total, offset + size))} of {number(total)}
      </span>
      <Button
        kind="quiet"
        icon={ChevronLeft}
        label="Previous page"
        disabled={!offset}
        onClick={() => onMove(Math.max(0, offset - size))}
      />
      <Button
        kind="quiet"
        icon={ChevronRight}
        label="Next page"
        disabled={offset + size >= total}
        onClick={() => onMove(offset + size)}
      />
    </div>
  );

/** A heading that begins with "#" is that of a column of numbers. */
export function Table({ columns, rows }) {
  const align = (at) => (typeof columns[at] === "string" && columns[at][0] === "#" ? "number" : undefined);
  return (
    <div class="scroll" tabindex="0">
      <table>
        <thead>
          <tr>
            {columns.map((name, at) => (
              <th class={align(at)}>{align(at) ? name.slice(1) : name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell, at) => (
                <td class={align(at)}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Nodes with a separator between them. */
export const joined = (nodes, separator = ", ") => nodes.flatMap((node, at) => (at ? [separator, node] : [node]));
