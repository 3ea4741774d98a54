// Saving, undoing, and not losing work: neither the page's nor that done to the file meanwhile.

import { byId, toast } from "./dom.js";
import { draftRequest } from "./server.js";
import { canRedo, canUndo, committedText, emit, on, redo, store, undo } from "./store.js";

let savedText; // the layout as the file has it
let exists;
let fileName;
let isLeaving = false;

const isUnsaved = () => committedText() !== savedText;

export function startSaving(opened) {
  savedText = committedText();
  exists = opened.exists;
  fileName = opened.file;
  byId("file").textContent = fileName;
  byId("save").onclick = save;
  byId("undo").onclick = undo;
  byId("redo").onclick = redo;
  byId("save-copy").onclick = saveCopy;
  byId("reload").onclick = () =>
    (!isUnsaved() || confirm("Lose your unsaved changes, and load the file?")) && reload();
  on("commit", showState);
  addEventListener("focus", exchangeStatus);
  addEventListener("beforeunload", (event) => {
    if (isUnsaved() && !isLeaving) event.preventDefault();
  });
  addEventListener("pagehide", () => {
    const body = new Blob([JSON.stringify({ unsaved: false })], { type: "application/json" });
    navigator.sendBeacon(`drafts/${store.draft}/status`, body);
  });
}

export async function save() {
  const text = committedText();
  try {
    await draftRequest("save", { layout: JSON.parse(text) });
  } catch (refusal) {
    if (refusal.isConflict) showConflict(refusal);
    return toast(`Not saved. ${refusal.message}`);
  }
  savedText = text;
  exists = true;
  showState();
}

async function saveCopy() {
  const { file } = await draftRequest("save", { layout: JSON.parse(committedText()), copy: true });
  toast(`Your version is in ${file}.`);
}

function showState() {
  const whenUnchanged = exists ? "Saved" : "New file";
  byId("saved").textContent = isUnsaved() ? "Unsaved changes" : whenUnchanged;
  byId("undo").disabled = !canUndo();
  byId("redo").disabled = !canRedo();
  document.title = `${isUnsaved() ? "• " : ""}${fileName} – floorwave`;
  exchangeStatus();
}

/** Tells the server whether there is work to lose, and learns whether the file has changed. */
async function exchangeStatus() {
  try {
    const { changed } = await draftRequest("status", { unsaved: isUnsaved() });
    byId("conflict").hidden = true;
    if (changed) emit("outside");
  } catch (refusal) {
    if (!refusal.isConflict) toast(refusal.message);
    else if (isUnsaved()) showConflict(refusal);
    else reload();
  }
}

function showConflict(refusal) {
  byId("conflict-text").textContent = `${refusal.message} It will not be overwritten.`;
  byId("conflict").hidden = false;
}

function reload() {
  isLeaving = true;
  location.reload();
}
