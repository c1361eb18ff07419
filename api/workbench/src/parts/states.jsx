// Empty, loading and failed, the same on every page.
import { CircleAlert, Inbox, KeyRound } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { capitalised } from "../core/format.js";
import { session } from "../core/session.js";
import { Button, Icon } from "./basics.jsx";

export const Empty = ({ icon = Inbox, title, actions, tone = "", children }) => (
  <div class={`empty ${tone}`}>
    <Icon of={icon} />
    <h2>{title}</h2>
    {children && <p>{children}</p>}
    {actions && <div class="row">{actions}</div>}
  </div>
);

export const Notice = ({ tone = "info", children }) => (
  <div class={`notice ${tone}`} role="status">
    {children}
  </div>
);

export const ReadOnly = () => <Notice>This server is read-only: it serves files, not a store.</Notice>;

/** Work in progress, with the seconds that it has taken and, once it is slow, a way to stop it. */
export function Working({ label = "Loading", onCancel }) {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setSeconds((before) => before + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <div class="working" role="status" aria-busy="true">
      <span class="spinner" />
      {label}…{seconds > 0 && <span aria-hidden="true">{seconds} s</span>}
      {seconds > 0 && onCancel && <Button onClick={onCancel}>Cancel</Button>}
    </div>
  );
}

export function Problem({ error, onRetry }) {
  if (!error) return null;
  const [first, ...rest] = error.message.split("\n");
  const cancelled = error.name === "AbortError";
  return (
    <div class={`notice problem ${cancelled ? "neutral" : "bad"}`} role="alert">
      <Icon of={CircleAlert} />
      <div>
        {capitalised(first)}
        {rest.length > 0 && <pre>{rest.join("\n").replace(/^\n+/, "")}</pre>}
      </div>
      {onRetry && !(error.status >= 400 && error.status < 500) && <Button onClick={onRetry}>Try again</Button>}
    </div>
  );
}

/** Draws what `useLoad` or `useAction` has, by calling its child with the data. */
export function Loaded({ of: state, label, children }) {
  if (state.error) return <Problem error={state.error} onRetry={state.retry} />;
  if (state.data === undefined) return state.loading ? <Working label={label} onCancel={state.cancel} /> : null;
  return (
    <div class={state.loading ? "loaded stale" : "loaded"}>
      {state.loading && <Working label={label} onCancel={state.cancel} />}
      {children(state.data)}
    </div>
  );
}

export const SignInFirst = ({ children }) => (
  <Empty
    icon={KeyRound}
    title="This needs the server's token"
    actions={
      <Button kind="primary" onClick={() => session.set({ asking: true })}>
        Sign in
      </Button>
    }
  >
    {children}
  </Empty>
);
