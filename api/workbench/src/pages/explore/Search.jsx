// Keyword answers, each drawn as a small graph.
import { Search as Lens, SearchX, Shapes, SquareTerminal } from "lucide";
import { get, inLanguage } from "../../core/api.js";
import { useLoad } from "../../core/hooks.js";
import { address, changed, go, setParams, wholeNumber } from "../../core/router.js";
import { asParameter, resourceAddress, termOf } from "../../core/terms.js";
import { Subgraph } from "../../drawings/Diagram.jsx";
import { Badge, Button, Card, Heading, joined, Meter } from "../../parts/basics.jsx";
import { Picker } from "../../parts/Picker.jsx";
import { Empty, Loaded, Notice } from "../../parts/states.jsx";
import { Named } from "../../parts/Term.jsx";
import { preferencesIn, Removable } from "./Preferences.jsx";

const STEP = 6;

function Answer({ of: answer, best, preferences }) {
  const actions = (
    <>
      {answer.missing.length > 0 && <Badge tone="warning">without {answer.missing.join(", ")}</Badge>}
      {answer.patterns.length > 0 && <Badge tone="accent">by a pattern</Badge>}
      <span title={`Score ${answer.score.toFixed(2)}`}>
        <Meter share={answer.score / best} />
      </span>
      <Button
        kind="quiet"
        icon={Shapes}
        href={address("/themes", { ...preferences, of: asParameter(termOf(answer.focus.iri)) })}
      >
        Its theme
      </Button>
      <Button kind="quiet" icon={SquareTerminal} href={address("/query", { query: answer.query })}>
        As a query
      </Button>
    </>
  );
  return (
    <Card flush title={<Named of={answer.focus} />} actions={actions}>
      <Subgraph
        triples={answer.triples}
        labels={answer.labels}
        matched={Object.values(answer.matches)}
        label={`The answer about ${answer.focus.label}`}
      />
    </Card>
  );
}

export default function Search({ params }) {
  const [words, theme] = [params.get("words") ?? "", params.get("theme")];
  const preferences = preferencesIn(params);
  const asked = { words, theme, limit: wholeNumber(params, "limit") || STEP, ...preferences };
  const found = useLoad(words && ((signal) => get("/api/search", inLanguage(asked), signal)), [asked]);
  const instead = (word, other) => (
    <a href={changed({ words: `${words.toLowerCase().replace(word, () => other)}` })}>{other}</a>
  );
  return (
    <>
      <Heading title="Search">Each answer is a small graph that connects all your keywords.</Heading>
      <Picker
        kind="large"
        icon={Lens}
        label="Keywords"
        placeholder="A few keywords: names, values, classes or properties"
        value={words}
        onPick={(term) => go(resourceAddress(term))}
        onWords={(typed) => setParams({ words: typed, limit: null })}
      />
      {theme && (
        <div class="row">
          <Removable onRemove={() => setParams({ theme: null })}>Inside theme {theme}</Removable>
          <a class="small" href={address("/themes", { ...preferences, theme })}>
            Show it on the map
          </a>
        </div>
      )}
      {!words && (
        <Empty icon={Lens} title="Search without knowing the schema">
          Combine a name with a kind of thing, a place or a year. No word? Start from the{" "}
          <a href="/themes">map of themes</a>.
        </Empty>
      )}
      <Loaded of={found} label="Searching">
        {({ answers, corrected, unmatched }) => (
          <>
            {Object.entries(corrected).map(([typed, meant]) => (
              <Notice>
                Searched for <strong>{meant}</strong> in place of {typed}.
              </Notice>
            ))}
            {Object.entries(unmatched).map(([word, near]) => (
              <Notice tone="warning">
                Nothing matches <strong>{word}</strong>.{" "}
                {near.length > 0 && (
                  <>
                    Did you mean{" "}
                    {joined(
                      near.map((other) => instead(word, other)),
                      " or ",
                    )}
                    ?
                  </>
                )}
              </Notice>
            ))}
            {answers.map((answer) => (
              <Answer of={answer} best={answers[0].score} preferences={preferences} />
            ))}
            {!answers.length && (
              <Empty icon={SearchX} title="No answer">
                Try fewer words{theme && ", or search outside this theme"}.
              </Empty>
            )}
            {answers.length === asked.limit && asked.limit < 100 && (
              <Button onClick={() => setParams({ limit: asked.limit + STEP }, { replace: true })}>More answers</Button>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
