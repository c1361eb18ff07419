// A value that components can follow.
import { useLayoutEffect, useReducer } from "preact/hooks";

export function createStore(initial) {
  const listeners = new Set();
  const store = {
    value: initial,
    set(changes) {
      store.value = { ...store.value, ...changes };
      for (const listener of listeners) listener();
    },
    use() {
      const [, redraw] = useReducer((count) => count + 1, 0);
      useLayoutEffect(() => {
        listeners.add(redraw);
        return () => listeners.delete(redraw);
      }, []);
      return store.value;
    },
  };
  return store;
}
