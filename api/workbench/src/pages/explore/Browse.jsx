// A class's instances, narrowed by facets.
import { ListFilter, SearchX } from "lucide";
import { get, inLanguage, post } from "../../core/api.js";
import { compact, counted, number } from "../../core/format.js";
import { useLoad, useSettled } from "../../core/hooks.js";
import { address, go, setParams, wholeNumber } from "../../core/router.js";
import { asParameter, resourceAddress, termOf } from "../../core/terms.js";
import { Button, Card, Checkbox, Heading, Input, joined, Pager, Table } from "../../parts/basics.jsx";
import { Picker } from "../../parts/Picker.jsx";
import { Empty, Loaded } from "../../parts/states.jsx";
import { useLabel } from "../../core/labels.js";
import { Term } from "../../parts/Term.jsx";
import { Removable, useVocabulary } from "./Preferences.jsx";

const [PAGE, FEW_VALUES, MANY_VALUES] = [25, 6, 60];
const browsing = (term) => address("/browse", { class: asParameter(term) });
const Caption = ({ of: { term, label } }) => useLabel(term, label);

function Facet({ of: { property, values, total }, expanded, toggle }) {
  const shown = values.filter((value, at) => expanded || value.chosen || at < FEW_VALUES);
  return (
    <fieldset class="facet">
      <legend>{property.label}</legend>
      {shown.map((value) => (
        <Checkbox key={value.term} checked={value.chosen} onValue={() => toggle(property, value)}>
          <span class="clip" title={value.label}>
            <Caption of={value} />
          </span>
          <span class="muted small number">{number(value.count)}</span>
        </Checkbox>
      ))}
      {total > FEW_VALUES && (
        <button
          type="button"
          class="link small"
          onClick={() => setParams({ more: expanded ? null : property.iri }, { replace: true })}
        >
          {expanded ? "Fewer" : `More of ${number(total)}`}
        </button>
      )}
    </fieldset>
  );
}

function Listing({ params, picker }) {
  const chosen = params.getAll("has");
  const [offset, more, typed] = [wholeNumber(params, "offset"), params.get("more"), params.get("text") ?? ""];
  const having = chosen.map((pair) => pair.match(/^(\S*) ?(.*)$/s).slice(1));
  const asked = {
    of_class: params.get("class"),
    having,
    text: useSettled(typed, 150),
    offset,
    limit: PAGE,
    values: more ? MANY_VALUES : FEW_VALUES,
  };
  const state = useLoad((signal) => post("/api/facets", inLanguage(asked), signal), [asked]);
  function toggle(property, value) {
    const pair = `<${property.iri}> ${value.term}`;
    setParams({
      has: chosen.includes(pair) ? chosen.filter((other) => other !== pair) : [...chosen, pair],
      offset: null,
    });
  }
  const filter = (
    <Input
      aria-label="Filter by name"
      placeholder="Filter by name"
      value={typed}
      onValue={(text) => setParams({ text, offset: null }, { replace: true })}
    />
  );
  const row = ({ term, label, cells }) => [
    <Term term={term} label={label} />,
    ...cells.map((terms) => <span class="cell">{joined(terms.map((one) => <Term term={one} quiet />))}</span>),
  ];
  return (
    <Loaded of={state}>
      {({ iri, label, total, instances, columns, facets }) => (
        <>
          <Heading title={label} actions={picker}>
            The instances of <a href={resourceAddress(termOf(iri))}>this class</a> and of those under it.
          </Heading>
          {chosen.length > 0 && (
            <div class="row">
              {facets.flatMap(({ property, values }) =>
                values
                  .filter((value) => value.chosen)
                  .map((value) => (
                    <Removable onRemove={() => toggle(property, value)}>
                      {property.label}: <Caption of={value} />
                    </Removable>
                  )),
              )}
            </div>
          )}
          <div class={facets.length ? "split aside-first" : "stack"}>
            {facets.length > 0 && (
              <div class="card facets">
                {facets.map((facet) => (
                  <Facet key={facet.property.iri} of={facet} expanded={more === facet.property.iri} toggle={toggle} />
                ))}
              </div>
            )}
            <Card flush key="instances" title={counted(total, "instance")} actions={<div>{filter}</div>}>
              {total ? (
                <Table
                  columns={["Name", ...columns.map((one) => <span>{one.label}</span>)]}
                  rows={instances.map(row)}
                />
              ) : (
                <Empty icon={SearchX} title="No instance matches" />
              )}
              <Pager offset={offset} size={PAGE} total={total} onMove={(to) => setParams({ offset: to || null })} />
            </Card>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Classes({ picker }) {
  const profile = useLoad((signal) => get("/api/profile", inLanguage(), signal));
  return (
    <>
      <Heading title="Instances" actions={picker}>
        Choose a class to list its instances and narrow them by their values.
      </Heading>
      <Loaded of={profile}>
        {({ classes }) =>
          classes.length ? (
            <nav class="tiles" aria-label="Classes">
              {classes.slice(0, 120).map(({ iri, label, count }) => (
                <a href={browsing(termOf(iri))} title={iri}>
                  <span class="clip">{label}</span>
                  <span class="muted small number">{compact(count)}</span>
                </a>
              ))}
            </nav>
          ) : (
            <Empty
              icon={ListFilter}
              title="No resource has a class yet"
              actions={<Button href="/import">Load a file</Button>}
            />
          )
        }
      </Loaded>
    </>
  );
}

export default function Browse({ params }) {
  const picker = (
    <Picker
      clears
      icon={ListFilter}
      kind="wide"
      label="Class"
      placeholder="Find a class"
      suggest={useVocabulary("classes")}
      onPick={(term) => go(browsing(term))}
    />
  );
  return params.get("class") ? (
    <Listing key={params.get("class")} params={params} picker={picker} />
  ) : (
    <Classes picker={picker} />
  );
}
