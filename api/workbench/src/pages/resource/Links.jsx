// A resource's links in one direction. Each property is paged by itself, and the address keeps the page.
import { get, inLanguage } from "../../core/api.js";
import { number } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { setParams } from "../../core/router.js";
import { termOf } from "../../core/terms.js";
import { Card, Pager } from "../../parts/basics.jsx";
import { Problem } from "../../parts/states.jsx";
import { Named } from "../../parts/Term.jsx";
import { Fact } from "./Fact.jsx";

export const PAGE = 10;

/** What a thing is and what it is called come before its other facts. */
const LEADING = [/#type$/, /#subClassOf$/, /[#/](prefLabel|label|name|title)$/];
const rank = ({ property }) => [...LEADING, /./].findIndex((pattern) => pattern.test(property.iri));

function Property({ term, links, violations, params }) {
  const { property, direction, total } = links;
  const p = termOf(property.iri);
  const name = ` ${direction} ${property.iri}`;
  const pages = params.getAll("page");
  const offset = Math.max(
    0,
    parseInt(
      pages.find((page) => page.endsWith(name)),
      10,
    ) || 0,
  );
  const later = useLoad(
    offset > 0 &&
      ((signal) =>
        get("/api/describe", inLanguage({ iri: term, property: p, direction, offset, limit: PAGE }), signal)),
    [offset],
  );
  const move = (to) =>
    setParams({ page: [...pages.filter((page) => !page.endsWith(name)), to ? to + name : null] }, { replace: true });
  return (
    <div class="property">
      <dt>
        <Named of={property} quiet />
      </dt>
      <dd>
        <ul>
          {(later.data?.links[0] ?? links).values.map((value) => (
            <Fact
              key={value.term}
              triple={direction === "out" ? [term, p, value.term] : [value.term, p, term]}
              value={value}
              violations={violations.filter((one) => one.path === p && [null, value.term].includes(one.value))}
            />
          ))}
        </ul>
        <Problem error={later.error} onRetry={later.retry} />
        <Pager offset={offset} size={PAGE} total={total} onMove={move} />
      </dd>
    </div>
  );
}

export const Links = ({ title, links, violations = [], ...rest }) =>
  links.length > 0 && (
    <Card flush title={title} note={number(links.reduce((sum, { total }) => sum + total, 0))}>
      <dl>
        {links
          .toSorted((a, b) => rank(a) - rank(b))
          .map((one) => (
            <Property key={one.property.iri} links={one} violations={violations} {...rest} />
          ))}
      </dl>
    </Card>
  );
