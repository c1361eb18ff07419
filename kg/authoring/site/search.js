// Search by label, synonym, identifier and definition. The index is a script, so that it also loads from a folder.
(() => {
  const root = document.currentScript.dataset.root;
  const input = document.getElementById("search");
  const found = document.getElementById("found");
  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  let index;

  function load() {
    index ??= new Promise((resolve) => {
      const script = Object.assign(document.createElement("script"), { src: `${root}terms.js` });
      script.onload = () => resolve(TERMS.map(([label, id, page, kind, synonyms, definition]) => (
        { label, id, page, kind, synonyms, definition, names: [label, id, ...synonyms].map(fold), text: fold(definition) }
      )));
      document.head.append(script);
    });
    return index;
  }

  // Lower is better: a whole name, the start of one, all the words in one, then all the words anywhere.
  function match(term, query, words) {
    const tests = [(name) => name === query, (name) => name.startsWith(query), (name) => words.every((word) => name.includes(word))];
    for (const [level, test] of tests.entries()) {
      const at = term.names.findIndex(test);
      if (at >= 0) return { term, synonym: term.synonyms[at - 2], rank: 2 * level + (at > 1) + 10 * (term.kind === "obsolete") };
    }
    return words.every((word) => term.text.includes(word) || term.names[0].includes(word)) && { term, rank: 6 + 10 * (term.kind === "obsolete") };
  }

  function element(name, text, ...children) {
    const node = Object.assign(document.createElement(name), { textContent: text });
    node.append(...children);
    return node;
  }

  async function show() {
    const terms = await load();
    const query = fold(input.value).trim();
    const words = query.split(/\s+/);
    const hits = terms.map((term) => match(term, query, words)).filter(Boolean);
    hits.sort((a, b) => a.rank - b.rank || a.term.label.length - b.term.label.length);
    const rows = hits.slice(0, 30).map(({ term, synonym }) => {
      const about = [term.kind, term.id, synonym ? `also “${synonym}”` : term.definition].filter(Boolean).join(" · ");
      return element("li", "", Object.assign(element("a", term.label, element("small", about)), { href: `${root}terms/${term.page}` }));
    });
    found.replaceChildren(...(rows.length ? rows : [element("li", "", element("span", "No term matches."))]));
    found.hidden = !query;
  }

  input.addEventListener("focus", load);
  input.addEventListener("input", show);
  document.addEventListener("click", (event) => { found.hidden ||= !event.target.closest(".search"); });
  document.addEventListener("keydown", (event) => {
    const stops = [input, ...found.querySelectorAll("a")];
    const at = stops.indexOf(document.activeElement);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && at < 0) input.focus();
    else if (step && at >= 0) stops[at + step]?.focus();
    else if (event.key === "Enter" && at === 0) stops[1]?.click();
    else if (event.key === "Escape") found.hidden = true;
    else return;
    event.preventDefault();
  });
})();
