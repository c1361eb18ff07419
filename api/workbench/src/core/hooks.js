// Loading and acting, with the states that every page shows.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { session } from "./session.js";

/**
 * What `load(signal)` gives, loaded again when `inputs`, the language or the store change. The earlier data stays
 * while the next is on its way. A `load` that is not a function means that there is nothing to load yet.
 */
export function useLoad(load, inputs = []) {
  const { edition, language } = session.use();
  const [attempt, setAttempt] = useState(0);
  const [state, setState] = useState({});
  const key = JSON.stringify([inputs, Boolean(load), edition, language, attempt]);
  const running = useRef(null);
  useLayoutEffect(() => {
    if (!load) return setState({});
    const controller = (running.current = new AbortController());
    const settle = (outcome) => controller.signal.aborted || setState({ key, ...outcome });
    load(controller.signal).then(
      (data) => settle({ data }),
      (error) => settle({ error }),
    );
    return () => controller.abort();
  }, [key]);
  const loading = Boolean(load) && state.key !== key;
  return {
    data: load ? state.data : undefined,
    error: loading ? undefined : state.error,
    loading,
    retry: () => setAttempt(attempt + 1),
    cancel() {
      running.current?.abort();
      setState({ key, error: new DOMException("Cancelled.", "AbortError") });
    },
  };
}

/** Something that the reader starts. `run` never throws: its outcome is `data` or `error`. */
export function useAction(act) {
  const [state, setState] = useState({});
  return {
    ...state,
    reset: () => setState({}),
    async run(...given) {
      setState({ loading: true });
      try {
        setState({ data: (await act(...given)) ?? true });
      } catch (error) {
        setState({ error });
      }
    },
  };
}

/** A value, once it has stopped changing. */
export function useSettled(value, milliseconds) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [JSON.stringify(value)]);
  return settled;
}

/** State that starts again from `value` whenever that changes, as a field does when the address changes. */
export function useDraft(value) {
  const [draft, setDraft] = useState(value);
  useLayoutEffect(() => setDraft(value), [JSON.stringify(value)]);
  return [draft, setDraft];
}

export function useTitle(title) {
  useLayoutEffect(() => {
    document.title = title ? `${title} · Ontoloom` : "Ontoloom";
  }, [title]);
}
