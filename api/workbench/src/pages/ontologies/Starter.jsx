// What an empty library offers: files of your own, or the shipped ontologies.
import { Library, Sparkles } from "lucide";
import { write } from "../../core/api.js";
import { useAction } from "../../core/hooks.js";
import { session } from "../../core/session.js";
import { Button, Card } from "../../parts/basics.jsx";
import { Empty, Loaded } from "../../parts/states.jsx";

export function Starter({ children }) {
  const adding = useAction(() => write("/api/onto/add/shipped", undefined, { method: "POST" }));
  if (session.value.read_only)
    return (
      <Empty icon={Library} title="Served files have no library">
        It is kept in a store. Start <code>kg serve</code> without files, or with <code>--demo</code>.
      </Empty>
    );
  return (
    <div class="split halves even">
      {children}
      <Card>
        <Empty
          icon={Sparkles}
          title="Try it first"
          actions={
            <Button kind="primary" disabled={adding.loading} onClick={adding.run}>
              Add the shipped ontologies
            </Button>
          }
        >
          Copies of the ultrasound, weather and messaging ontologies. One revert takes them out again.
        </Empty>
        <Loaded of={adding} label="Adding">
          {() => null}
        </Loaded>
      </Card>
    </div>
  );
}
