// The store's class tree, beside the chosen class.
import { ArrowRight, ListFilter, ListTree, Pencil, Plus, Search } from "lucide";
import { get, inLanguage } from "../../core/api.js";
import { counted } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { address, changed, setParams } from "../../core/router.js";
import { session } from "../../core/session.js";
import { asParameter, resourceAddress, termOf } from "../../core/terms.js";
import { Button, Card, Heading } from "../../parts/basics.jsx";
import { Picker } from "../../parts/Picker.jsx";
import { Empty, Loaded } from "../../parts/states.jsx";
import { Links, PAGE } from "../resource/Links.jsx";
import { Tree } from "./Tree.jsx";

const level = (iri, offset, limit, signal) => get("/api/hierarchy", inLanguage({ iri, offset, limit }), signal);
const choosing = (term) => changed({ iri: asParameter(term), page: null });

function Details({ found, place, params }) {
  const term = termOf(found.iri);
  const iri = asParameter(term);
  return (
    <div class="stack">
      <Card title={found.label}>
        <code class="muted">{found.iri}</code>
        <div class="row">
          <Button icon={ArrowRight} href={resourceAddress(term)}>
            Its page
          </Button>
          {!session.value.read_only && (
            <>
              <Button icon={Pencil} href={address("/ontologies/edit", { iri })}>
                Edit
              </Button>
              <Button icon={Plus} href={address("/ontologies/edit", { under: iri })}>
                New subclass
              </Button>
            </>
          )}
          {place.instances > 0 && (
            <Button icon={ListFilter} href={address("/browse", { class: iri })}>
              {counted(place.instances, "instance")}
            </Button>
          )}
        </div>
      </Card>
      <Links key={term} title="Facts" term={term} links={found.links} params={params} />
    </div>
  );
}

export default function Classes({ params }) {
  const iri = params.get("iri");
  const chosen = useLoad(
    iri &&
      ((signal) =>
        Promise.all([
          get("/api/describe", inLanguage({ iri, direction: "out", limit: PAGE }), signal),
          get("/api/hierarchy", inLanguage({ iri, limit: 1 }), signal),
        ])),
    [iri],
  );
  const way = chosen.data ? [...(chosen.data[1].lineages[0] ?? []), chosen.data[0]] : [];
  const picker = (
    <Picker
      clears
      icon={Search}
      kind="wide"
      label="Find a class"
      placeholder="Find a class"
      onPick={(term) => setParams({ iri: asParameter(term) })}
    />
  );
  return (
    <>
      <Heading title="Classes" actions={picker}>
        The asserted hierarchy. A number counts the instances of a class and of those under it.
      </Heading>
      <div class="split classes">
        <Card flush>
          <Tree source={level} addressOf={choosing} way={way} />
        </Card>
        {iri ? (
          <div class="stack">
            <Loaded of={chosen}>{([found, place]) => <Details found={found} place={place} params={params} />}</Loaded>
          </div>
        ) : (
          <Card>
            <Empty icon={ListTree} title="Choose a class">
              Its definition and axioms appear here.
            </Empty>
          </Card>
        )}
      </div>
    </>
  );
}
