// Line icons on a grid of 24.

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const SHIELD = "M12 3l8 3v6c0 4.5-3.3 7.8-8 9-4.7-1.2-8-4.5-8-9V6z";
const PATHS = {
  events: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  alerts: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 21h4",
  timeline: "M3 6h8M8 12h9M14 18h7",
  integrity: `${SHIELD}M8.5 12l2.5 2.5 4.5-5`,
  broken: `${SHIELD}M9.5 9.5l5 5M14.5 9.5l-5 5`,
  exports: "M12 4v11M7 10l5 5 5-5M4 20h16",
  sources: "M3 12h12M10 7l5 5-5 5M14 4h6v16h-6",
  destinations: "M21 3L3 10l7 4 4 7zM10 14L21 3",
  rules: "M4 7h16M4 17h16M9 4v6M15 14v6",
  retention: `${RING}M12 7v5l3 2`,
  redaction: "M4 5h16M4 10h9v4H4zM17 12h3M4 19h16",
  holds: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  erasure: "M9 20l-5-5L14 5l7 7-8 8zM9 10l7 7M13 20h8",
  "dead-letters": "M3 6h18v13H3zM3 7l9 7 9-7",
  members: "M9 5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM2 20c1-6.5 13-6.5 14 0M16 5.5a3.2 3.2 0 0 1 0 6M18.5 15.5c2 .8 3.2 2.3 3.5 4.5",
  "api-keys": "M8 12a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 13l9-9M17 7l3 3M14 10l2 2",
  "access-log": "M2 12c5-9 15-9 20 0-5 9-15 9-20 0zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  filter: "M4 6h16M7 12h10M10 18h4",
  more: "M5 12h.1M12 12h.1M19 12h.1",
  down: "M6 9l6 6 6-6",
  minus: "M5 12h14",
  counts: "M4 6h16M4 12h10M4 18h5",
  columns: "M4 5h16v14H4zM10 5v14M15 5v14",
  saved: "M6 4h12v17l-6-4-6 4z",
  around: "M4 12h16M8 7l4-4 4 4M8 17l4 4 4-4",
  address: `${RING}M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18`,
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12l5 5 9-10",
  plus: "M12 5v14M5 12h14",
  back: "M14 6l-6 6 6 6",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  info: `${RING}M12 11v5M12 8v.1`,
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21c1-7 15-7 16 0",
  muted: "M4 17h13M20 17l-2-3v-4a6 6 0 0 0-9.5-4.9M6 9v5l-2 3M10 21h4M3 3l18 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  theme: "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10z",
  keyboard: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14h8",
  leave: "M10 4H4v16h6M10 12h11M17 8l4 4-4 4",
};
const SVG = "http://www.w3.org/2000/svg";

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
