// The preferences that shape themes. They live in the address, so that a search and the map agree on theme numbers.
import { X } from "lucide";
import { get, inLanguage } from "../../core/api.js";
import { useLoad } from "../../core/hooks.js";
import { useLabel } from "../../core/labels.js";
import { setParams } from "../../core/router.js";
import { Field, Icon, Select } from "../../parts/basics.jsx";
import { among, Picker } from "../../parts/Picker.jsx";

export const preferencesIn = (params) => ({
  together: params.getAll("together"),
  same_value: params.getAll("same_value"),
  method: params.get("method"),
  resolution: params.get("resolution"),
});

export const Removable = ({ onRemove, children }) => (
  <button type="button" class="chip on" title="Remove" onClick={onRemove}>
    <span class="clip">{children}</span>
    <Icon of={X} />
  </button>
);

const Label = ({ term }) => (term[0] === "<" ? useLabel(term) : term);

/** Suggestions among the store's classes or properties. */
export function useVocabulary(kind) {
  const { data } = useLoad((signal) => get("/api/vocabulary", inLanguage(), signal));
  return async (text) => among((data ?? (await get("/api/vocabulary", inLanguage())))[kind])(text);
}

export function Preferences({ params }) {
  const chosen = preferencesIn(params);
  const suggest = useVocabulary("properties");
  const set = (values) => setParams({ ...values, theme: null, within: null });
  const properties = (name, label, hint) => (
    <div class="stack tight">
      <Field label={label} hint={hint}>
        <Picker
          clears
          suggest={suggest}
          placeholder="Add a property"
          onPick={(term) => set({ [name]: [...new Set([...chosen[name], term])] })}
        />
      </Field>
      <div class="row">
        {chosen[name].map((term) => (
          <Removable onRemove={() => set({ [name]: chosen[name].filter((other) => other !== term) })}>
            <Label term={term} />
          </Removable>
        ))}
      </div>
    </div>
  );
  return (
    <div class="fields">
      {properties("together", "Keep together", "Resources linked by these stay in one theme.")}
      {properties("same_value", "Group by value", "Resources that share a value are drawn together.")}
      <Field label="Method">
        <Select
          value={chosen.method ?? ""}
          options={[
            ["", "Divide the whole graph (Leiden)"],
            ["mcode", "Dense regions (MCODE)"],
          ]}
          onValue={(method) => set({ method })}
        />
      </Field>
      <Field label="Size of themes">
        <Select
          value={chosen.resolution ?? ""}
          disabled={chosen.method === "mcode"}
          options={[
            ["0.1", "Broad"],
            ["", "Usual"],
            ["4", "Fine"],
            ["16", "Very fine"],
          ]}
          onValue={(resolution) => set({ resolution })}
        />
      </Field>
    </div>
  );
}
