// What surrounds every page: the navigation, the search box and the reader's choices.
import { Compass, KeyRound, Languages, LogOut, Menu, Moon, Search, Sun, SunMoon } from "lucide";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLoad } from "../core/hooks.js";
import { address, followLinks, go, route } from "../core/router.js";
import { mayRead, prefer, session, signOut } from "../core/session.js";
import { resourceAddress } from "../core/terms.js";
import { PAGES, SECTIONS } from "../pages/index.js";
import { Badge, Button, Icon, Select } from "./basics.jsx";
import { SignInDialog } from "./Dialog.jsx";
import { Picker } from "./Picker.jsx";
import { Empty, Problem, SignInFirst, Working } from "./states.jsx";

const THEMES = { system: [SunMoon, "light"], light: [Sun, "dark"], dark: [Moon, "system"] };
const LANGUAGES = "ar ca cs da de el en es eu fi fr gl he hi hu it ja ko nl no pl pt ro ru sv tr uk zh".split(" ");
const languageName = (tag) => new Intl.DisplayNames([tag], { type: "language" }).of(tag);

followLinks((path) => path in PAGES);

export const SearchBox = (rest) => (
  <Picker
    icon={Search}
    label="Search"
    clears
    onPick={(term) => go(resourceAddress(term))}
    onWords={(words) => go(address("/search", { words }))}
    {...rest}
  />
);

function Navigation({ path }) {
  const current = PAGES[path]?.under ?? path;
  return (
    <nav class="sidebar" id="navigation" aria-label="Workbench">
      <a class="brand" href="/">
        <img src={document.querySelector("link[rel=icon]").href} alt="" width="26" height="26" />
        Ontoloom
      </a>
      {SECTIONS.map(([section, pages]) => (
        <div>
          {section && <h2>{section}</h2>}
          {pages.map(({ path: href, name, icon }) => (
            <a href={href} aria-current={href === current ? "page" : undefined}>
              <Icon of={icon} />
              {name}
            </a>
          ))}
        </div>
      ))}
    </nav>
  );
}

function Choices() {
  const { token, theme, language, read_only } = session.use();
  const [icon, next] = THEMES[theme] ?? THEMES.system;
  const languages = [...new Set([language, navigator.language, ...LANGUAGES])]
    .sort()
    .map((tag) => [tag, languageName(tag)]);
  return (
    <div class="row choices">
      {read_only && <Badge>Read-only</Badge>}
      <label class="button quiet language" title="The language of labels">
        <Icon of={Languages} />
        <span aria-hidden="true">{language.split("-")[0].toUpperCase()}</span>
        <Select
          aria-label="The language of labels"
          value={language}
          options={languages}
          onValue={(tag) => prefer("language", tag)}
        />
      </label>
      <Button
        kind="quiet"
        icon={icon}
        label={`Colours: ${theme}. Switch to ${next}`}
        onClick={() => prefer("theme", next)}
      />
      <Button
        kind={token ? "quiet" : ""}
        icon={token ? LogOut : KeyRound}
        label={token ? "Sign out" : "Sign in"}
        onClick={token ? signOut : () => session.set({ asking: true })}
      >
        <span class="wide-only">{token ? "Sign out" : "Sign in"}</span>
      </Button>
    </div>
  );
}

function View({ page, ...where }) {
  const [crash] = useErrorBoundary((error) => console.error(error));
  const code = useLoad(page && page.load);
  if (!page) return <Empty icon={Compass} title="There is no such page" actions={<Button href="/">Go home</Button>} />;
  if (!mayRead()) return <SignInFirst>This server lets only those who have its token read.</SignInFirst>;
  if (crash || code.error) return <Problem error={crash ?? code.error} onRetry={() => location.reload()} />;
  const Page = code.data?.default;
  return Page ? <Page {...where} /> : <Working />;
}

export function Shell() {
  const { path, params, hash } = route.use();
  const { asking } = session.use();
  const [menu, setMenu] = useState(false);
  const main = useRef(null);
  const view = path + (path === "/resource" ? params.get("iri") : "");
  const first = useRef(view);

  useLayoutEffect(() => {
    setMenu(false);
    if (first.current === view) return;
    first.current = null;
    scrollTo(0, 0);
    main.current.focus({ preventScroll: true });
  }, [view]);

  useEffect(() => {
    addEventListener("keydown", (event) => {
      if (event.key === "Escape") setMenu(false);
      if (event.key !== "/" || event.target.closest("input, textarea, select, [contenteditable]")) return;
      event.preventDefault();
      [...document.querySelectorAll(".picker:is(.global, .large) input")].at(-1).focus();
    });
  }, []);

  return (
    <div class={menu ? "shell menu-open" : "shell"}>
      <button type="button" class="skip button primary" onClick={() => main.current.focus()}>
        Skip to the content
      </button>
      <header class="topbar">
        <Button
          kind="quiet narrow-only"
          icon={Menu}
          label="Menu"
          aria-expanded={menu}
          aria-controls="navigation"
          onClick={() => setMenu(!menu)}
        />
        <SearchBox placeholder="Find anything" aria-keyshortcuts="/" kind="global" />
        <Choices />
      </header>
      <Navigation path={path} />
      <div class="veil" onClick={() => setMenu(false)} />
      <main ref={main} tabindex="-1">
        <View key={view} page={PAGES[path]} path={path} params={params} hash={hash} />
      </main>
      {asking && <SignInDialog />}
    </div>
  );
}
