// The OpenAPI description as a page, with a way to try each route.
import { Download, Play } from "lucide";
import { useState } from "preact/hooks";
import { get, request } from "../core/api.js";
import { capitalised, clipped } from "../core/format.js";
import { useAction, useLoad } from "../core/hooks.js";
import { address, changed, setParams } from "../core/router.js";
import { Badge, Button, Card, Field, Form, Heading, Input, TextArea } from "../parts/basics.jsx";
import { Loaded } from "../parts/states.jsx";

const TONES = { get: "info", post: "good", put: "warning", delete: "bad" };
const withCode = (text) => text.split("`").map((piece, at) => (at % 2 ? <code>{piece}</code> : piece));
const resolved = (schema, all) => (schema?.$ref ? all[schema.$ref.split("/").pop()] : (schema ?? {}));

/** A schema, written as a TypeScript type with its descriptions as comments. */
function typeOf(given, all, open = [], indent = "") {
  if (given?.$ref && open.includes(given.$ref)) return given.$ref.split("/").pop();
  const schema = resolved(given, all);
  const inner = (one, deeper = indent) => typeOf(one, all, [...open, given.$ref], deeper);
  if (schema.anyOf) return schema.anyOf.map((one) => inner(one)).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.prefixItems) return `[${schema.prefixItems.map((one) => inner(one)).join(", ")}]`;
  if (schema.items) return `${inner(schema.items)}[]`;
  if (!schema.properties)
    return schema.additionalProperties ? `{ [key]: ${inner(schema.additionalProperties)} }` : (schema.type ?? "any");
  const lines = Object.entries(schema.properties).map(([name, one]) => {
    const comment = one.description ? `${indent}  // ${one.description}\n` : "";
    return `${comment}${indent}  ${name}${schema.required?.includes(name) ? "" : "?"}: ${inner(one, `${indent}  `)}\n`;
  });
  return `{\n${lines.join("")}${indent}}`;
}

/** The least that a schema asks for. */
function skeleton(given, all) {
  const schema = resolved(given?.anyOf?.[0] ?? given, all);
  if (schema.properties)
    return Object.fromEntries((schema.required ?? []).map((name) => [name, skeleton(schema.properties[name], all)]));
  if (schema.items) return [skeleton(schema.items, all)];
  return schema.enum?.[0] ?? { string: "", integer: 1, number: 1, boolean: false }[schema.type] ?? null;
}

function Trial({ method, path, parameters = [], requestBody, body, schemas }) {
  const mediaType = !body && Object.keys(requestBody?.content ?? {}).find((type) => /^text|sparql/.test(type));
  const [values, setValues] = useState({});
  const [text, setText] = useState(body ? JSON.stringify(skeleton(body, schemas), null, 2) : "");
  const call = useAction(async () => {
    const filled = path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(values[name] ?? ""));
    const query = Object.fromEntries(
      parameters.filter((one) => one.in === "query").map(({ name }) => [name, values[name]]),
    );
    const response = await request(address(filled, query), {
      method: method.toUpperCase(),
      ...(mediaType ? { text, headers: { "Content-Type": mediaType } } : { body: body && JSON.parse(text) }),
    });
    const answer = await response.text();
    const isJson = answer && response.headers.get("content-type")?.includes("json");
    return `${response.status}\n${clipped(isJson ? JSON.stringify(JSON.parse(answer), null, 2) : answer, 20_000)}`;
  });
  return (
    <Form class="stack" onSubmit={call.run}>
      <div class="fields">
        {parameters.map(({ name, required, description, schema }) => (
          <Field label={required ? `${name} (required)` : name} hint={description && withCode(description)}>
            <Input
              value={values[name] ?? ""}
              required={required}
              placeholder={String(schema.default ?? "") || typeOf(schema, schemas)}
              onValue={(value) => setValues({ ...values, [name]: value })}
            />
          </Field>
        ))}
      </div>
      {(body || mediaType) && (
        <Field label="Body" hint={mediaType}>
          <TextArea class="code" rows="6" value={text} onValue={setText} />
        </Field>
      )}
      <div>
        <Button type="submit" kind="primary" icon={Play}>
          Send
        </Button>
      </div>
      <Loaded of={call}>{(answer) => <pre aria-label="Answer">{answer}</pre>}</Loaded>
    </Form>
  );
}

function Operation({ of: operation, schemas }) {
  const { method, path, description, summary, requestBody, responses, security } = operation;
  const body = requestBody?.content["application/json"]?.schema;
  const success = Object.entries(responses).find(([status]) => status[0] === "2")?.[1];
  const shape = (content = {}) =>
    content["application/json"]?.schema && Object.keys(content).length === 1
      ? typeOf(content["application/json"].schema, schemas)
      : Object.keys(content).join("\n");
  return (
    <div class="stack">
      <Card
        title={
          <>
            <Badge tone={TONES[method]}>{method.toUpperCase()}</Badge> <code>{path}</code>
          </>
        }
        actions={security && <Badge tone="warning">Needs the token</Badge>}
      >
        <p>{withCode(description ?? summary)}</p>
        <Trial {...operation} body={body} schemas={schemas} />
      </Card>
      <div class="columns">
        {requestBody && (
          <Card title="Request">
            <pre class="schema">{shape(requestBody.content)}</pre>
          </Card>
        )}
        <Card title="Response">
          <pre class="schema">{shape(success?.content) || "No content"}</pre>
        </Card>
      </div>
    </div>
  );
}

function Reference({ description, params }) {
  const operations = Object.entries(description.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]) => ({
      ...rest,
      method,
      path,
      name: `${method.toUpperCase()} ${path}`,
      tag: capitalised(rest.tags?.at(-1) ?? "Server"),
    })),
  );
  const filter = params.get("filter") ?? "";
  const listed = operations.filter(({ name, description }) =>
    `${name} ${description}`.toLowerCase().includes(filter.toLowerCase()),
  );
  const chosen = operations.find(({ name }) => name === params.get("route")) ?? operations[0];
  return (
    <div class="split aside-first">
      <Card flush>
        <header>
          <Input
            aria-label="Filter the routes"
            placeholder="Filter the routes"
            value={filter}
            onValue={(value) => setParams({ filter: value }, { replace: true })}
          />
        </header>
        <nav class="choices-list" aria-label="Routes">
          {[...new Set(listed.map(({ tag }) => tag))].map((group) => (
            <>
              <h3>{group}</h3>
              {listed
                .filter(({ tag }) => tag === group)
                .map((one) => (
                  <a href={changed({ route: one.name })} aria-current={one === chosen ? "true" : undefined}>
                    <span class={`badge method ${TONES[one.method]}`}>{one.method.toUpperCase()}</span>{" "}
                    <code>{one.path}</code>
                  </a>
                ))}
            </>
          ))}
        </nav>
      </Card>
      <Operation key={chosen.name} of={chosen} schemas={description.components.schemas} />
    </div>
  );
}

export default function Docs({ params }) {
  const description = useLoad((signal) => get("/openapi.json", {}, signal));
  return (
    <>
      <Heading
        title="API"
        actions={
          <Button icon={Download} href="/openapi.json" download>
            openapi.json
          </Button>
        }
      >
        Everything that these pages do is one of these routes. Errors are JSON with an <code>error</code> message.
      </Heading>
      <Loaded of={description}>{(found) => <Reference description={found} params={params} />}</Loaded>
    </>
  );
}
