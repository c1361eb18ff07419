import { render } from "preact";
import { startSession } from "./core/session.js";
import { Shell } from "./parts/Shell.jsx";

await startSession();
render(<Shell />, document.getElementById("workbench"));
