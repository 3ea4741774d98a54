// The problems that the server finds: listed in the side panel, and marked where they are.

import { button, byId, fill, html, note } from "./dom.js";
import { KINDS, cornersOf, isOnLevel, partOf } from "./parts.js";
import { latestOnly, layoutRequest } from "./server.js";
import {
  change,
  chooseTool,
  committedText,
  currentLevel,
  on,
  select,
  showLevel,
  store,
} from "./store.js";
import { disc, glyph, halo, label, path } from "./symbols.js";
import { pathOf, reveal } from "./view.js";

const PAUSE_MS = 300; // after a change, so that the map is worked out first

let findings = [];
let reviewed; // the layout that they are about, since an index means nothing in another
let timer;

const refresh = latestOnly(async () => {
  const text = committedText();
  const asFinding = (refusal) => ({
    findings: [{ text: refusal.message, severity: "error", points: [] }],
  });
  const answer = await layoutRequest("findings", { layout: JSON.parse(text) }).catch(asFinding);
  findings = answer.findings;
  reviewed = text;
  drawList();
  drawMarks();
});

export function startProblems() {
  on("commit outside", () => {
    byId("problems").ariaBusy = true;
    clearTimeout(timer);
    timer = setTimeout(refresh, PAUSE_MS);
  });
  on("layout level view", drawMarks);
}

const isCurrent = () => reviewed === committedText();
const referenceOf = ({ kind, index }) => (KINDS[kind] ? { kind, index: index ?? 0 } : undefined);

/** The index of a level on which it can be seen, for choice the one shown; or -1. */
function levelOf(finding) {
  if (!KINDS[finding.kind]?.isOfSite)
    return finding.level ?? (finding.points.length ? store.level : -1);
  const part = partOf(referenceOf(finding));
  if (isOnLevel(part, currentLevel())) return store.level;
  return store.layout.levels.findIndex((level) => isOnLevel(part, level));
}

function drawList() {
  if (!isCurrent()) return;
  const items = findings.map((finding, index) => {
    const level = store.layout.levels[finding.level]?.name;
    const text = `${index + 1}. ${level ? `Level ${level}: ` : ""}${finding.text}`;
    const remove = () => isCurrent() && change(() => store.layout.events.splice(finding.index, 1));
    const item = button(text, () => isCurrent() && goTo(finding), {
      className: `finding ${finding.severity}`,
    });
    return html("li", {}, item, finding.kind === "events" && button("Remove this event", remove));
  });
  const onlySteps = findings.length && findings.every(({ severity }) => severity === "step");
  byId("problems").ariaBusy = false;
  fill(byId("problems"), [
    html("h2", {}, onlySteps ? "Next" : "Problems"),
    items.length ? html("ul", {}, ...items) : note("None. The scenario is ready to run."),
  ]);
}

function goTo(finding) {
  showLevel(levelOf(finding));
  if (finding.severity === "step") return chooseTool(finding.kind ?? "anchors");
  const reference = referenceOf(finding);
  chooseTool("select");
  select(reference ? [reference] : []);
  const [corner] = reference ? cornersOf(reference) : finding.points;
  if (corner) reveal(corner);
}

function drawMarks() {
  fill(byId("marks"), isCurrent() ? findings.flatMap(marksOf) : []);
}

function marksOf(finding, index) {
  const { severity, points } = finding;
  const reference = referenceOf(finding);
  if (severity === "step" || levelOf(finding) !== store.level || !(reference || points.length))
    return [];
  const [corner] = reference ? cornersOf(reference) : points;
  const style = `mark ${severity}`;
  const outline = () =>
    points.length > 1 ? path(style, pathOf(points, true)) : glyph(style, corner, disc(11));
  return [
    reference ? halo(style, reference) : outline(),
    glyph(`badge ${severity}`, corner, `m14,14${disc(8)}`),
    label("badge-text", corner, String(index + 1), [14, 18]),
  ];
}
