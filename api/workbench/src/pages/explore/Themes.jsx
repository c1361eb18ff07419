// The map of themes, and the way from a theme into its parts or into a search.
import { ArrowUp, Search, Shapes, SlidersHorizontal, ZoomIn } from "lucide";
import { useState } from "preact/hooks";
import { get, inLanguage } from "../../core/api.js";
import { compact, counted, percent } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { address, changed, go } from "../../core/router.js";
import { termOf } from "../../core/terms.js";
import { ThemeMap } from "../../drawings/ThemeMap.jsx";
import { Button, Card, Form, Heading, Input, Meter } from "../../parts/basics.jsx";
import { Empty, Loaded, Notice } from "../../parts/states.jsx";
import { Named, Term } from "../../parts/Term.jsx";
import { Preferences, preferencesIn } from "./Preferences.jsx";

const MOST_DRAWN = 18;
const parentOf = (theme) => theme?.split(".").slice(0, -1).join(".") || null;

function Theme({ of: theme, preferences }) {
  const [words, setWords] = useState("");
  return (
    <Card title={`Theme ${theme.theme}`} note={counted(theme.size, "resource")}>
      <Form class="row" onSubmit={() => go(address("/search", { ...preferences, words, theme: theme.theme }))}>
        <div class="grow">
          <Input
            aria-label="Search inside this theme"
            placeholder="Search inside this theme"
            value={words}
            onValue={setWords}
          />
        </div>
        <Button type="submit" icon={Search} label="Search the theme" />
      </Form>
      {theme.classes.length > 0 && <h3>Commonest classes</h3>}
      <ul class="ranking">
        {theme.classes.map((one) => (
          <li>
            <Named of={one} />
            <Meter share={one.count / theme.classes[0].count} />
            <span class="number">{compact(one.count)}</span>
          </li>
        ))}
      </ul>
      <h3>Best connected</h3>
      <ul class="ranking">
        {theme.members.map((iri) => (
          <li>
            <Term term={termOf(iri)} />
          </li>
        ))}
      </ul>
      <Button icon={ZoomIn} href={changed({ within: theme.theme, theme: null, of: null })}>
        Divide it further
      </Button>
    </Card>
  );
}

async function load({ member, within, theme, preferences }, signal) {
  const [holding] = member ? await get("/api/themes/of", { ...preferences, iri: member }, signal) : [];
  // A small theme is listed only if the list is long enough to reach it.
  const limit = Math.min(1000, Math.max(MOST_DRAWN, Number((holding ?? theme)?.split(".").pop()) || 0));
  return {
    holding,
    ...(await get("/api/themes", inLanguage({ ...preferences, theme: within, limit, members: 10 }), signal)),
  };
}

export default function Themes({ params }) {
  const preferences = preferencesIn(params);
  const [theme, member] = [params.get("theme"), params.get("of")];
  const within = params.get("within") ?? parentOf(theme);
  const [tuning, setTuning] = useState(Object.values(preferences).some((value) => value?.length));
  const beyond = Number(theme?.split(".").pop()) > MOST_DRAWN && theme;
  const state = useLoad(
    (signal) => load({ member, within, theme, preferences }, signal),
    [member, within, beyond, preferences],
  );
  const actions = (
    <>
      {within && (
        <Button icon={ArrowUp} href={changed({ within: null, theme: within })}>
          Back to theme {within}
        </Button>
      )}
      <Button icon={SlidersHorizontal} aria-expanded={tuning} onClick={() => setTuning(!tuning)}>
        Preferences
      </Button>
    </>
  );
  return (
    <>
      <Heading title={within ? `The parts of theme ${within}` : "Themes"} actions={actions}>
        Groups of resources that link more to one another than to the rest.
      </Heading>
      {tuning && (
        <Card>
          <Preferences params={params} />
        </Card>
      )}
      <Loaded of={state} label="Finding themes">
        {(found) => <Found found={found} chosen={found.holding ?? theme} member={member} preferences={preferences} />}
      </Loaded>
    </>
  );
}

function Found({ found, chosen, member, preferences }) {
  if (!found.themes.length)
    return (
      <Empty icon={Shapes} title="No themes here">
        Themes need resources that link to one another.
      </Empty>
    );
  const shown = found.themes.find(({ theme }) => theme === chosen) ?? found.themes[0];
  const drawn = found.themes.filter((one, at) => at < MOST_DRAWN || one === shown);
  const note = `${found.total > drawn.length ? `The largest of ${counted(found.total, "theme")}` : counted(found.total, "theme")}; ${percent(found.coverage)} of links stay inside one.`;
  return (
    <>
      {member && !found.holding && (
        <Notice>That resource is in no theme: it has no links, or is a value that most resources share.</Notice>
      )}
      <div class="split">
        <Card flush>
          <ThemeMap
            themes={drawn}
            bridges={found.bridges}
            chosen={shown.theme}
            addressOf={(theme) => changed({ theme, of: null })}
          />
          <footer class="muted small">{note}</footer>
        </Card>
        <Theme key={shown.theme} of={shown} preferences={preferences} />
      </div>
    </>
  );
}
