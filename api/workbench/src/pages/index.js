// Every page, in the order of the navigation. The server lists the same paths in routes/workbench.py.
import {
  Braces,
  CloudSun,
  GitCommitVertical,
  Highlighter,
  House,
  Library,
  Lightbulb,
  ListChecks,
  ListFilter,
  ListTree,
  Recycle,
  Route,
  Search,
  Shapes,
  ShieldCheck,
  SquareTerminal,
  Stethoscope,
  Upload,
  Waypoints,
} from "lucide";

const page = (path, name, icon, load) => ({ path, name, icon, load });

export const SECTIONS = [
  [
    "",
    [
      page("/", "Home", House, () => import("./Home.jsx")),
      page("/query", "Query", SquareTerminal, () => import("./query/Query.jsx")),
    ],
  ],
  [
    "Explore",
    [
      page("/search", "Search", Search, () => import("./explore/Search.jsx")),
      page("/themes", "Themes", Shapes, () => import("./explore/Themes.jsx")),
      page("/browse", "Instances", ListFilter, () => import("./explore/Browse.jsx")),
      page("/paths", "Paths", Route, () => import("./explore/Paths.jsx")),
      page("/patterns", "Patterns", Waypoints, () => import("./explore/Patterns.jsx")),
    ],
  ],
  [
    "Ontologies",
    [
      page("/ontologies/classes", "Classes", ListTree, () => import("./ontologies/Classes.jsx")),
      page("/ontologies", "Library", Library, () => import("./ontologies/Library.jsx")),
      page("/ontologies/reuse", "Reuse", Recycle, () => import("./ontologies/Reuse.jsx")),
    ],
  ],
  [
    "Quality",
    [
      page("/quality", "Validation", ShieldCheck, () => import("./quality/Validation.jsx")),
      page("/quality/reasoning", "Reasoning", Lightbulb, () => import("./quality/Reasoning.jsx")),
      page("/history", "History", GitCommitVertical, () => import("./quality/History.jsx")),
    ],
  ],
  [
    "Text",
    [
      page("/text", "Links", Highlighter, () => import("./text/Links.jsx")),
      page("/text/ultrasound", "Ultrasound", Stethoscope, () => import("./text/Ultrasound.jsx")),
      page("/text/weather", "Forecasts", CloudSun, () => import("./text/Weather.jsx")),
      page("/text/requirements", "Requirements", ListChecks, () => import("./text/Requirements.jsx")),
    ],
  ],
  [
    "Store",
    [
      page("/import", "Import and export", Upload, () => import("./Import.jsx")),
      page("/docs", "API", Braces, () => import("./Docs.jsx")),
    ],
  ],
];

export const PAGES = {
  ...Object.fromEntries(SECTIONS.flatMap(([, pages]) => pages.map((one) => [one.path, one]))),
  "/resource": { load: () => import("./resource/Resource.jsx") },
  "/ontologies/edit": { under: "/ontologies/classes", load: () => import("./ontologies/Edit.jsx") },
};
