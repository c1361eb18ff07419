import { render } from "preact";
import { startSession } from "./core/session.js";
import { PAGES } from "./pages/index.js";
import { Shell } from "./parts/Shell.jsx";

PAGES[location.pathname]?.load(); // on its way while the session starts
await startSession();
render(<Shell />, document.getElementById("workbench"));
