// Requests to the editor's server. Paths are relative, and so carry the token in the page's own.

import { store } from "./store.js";

const CONFLICT = 409;

/** The server has refused, with a message for the user. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.isConflict = status === CONFLICT;
  }
}

/** The JSON answer to a request. One with a body, be it a file or data, is a POST. */
export async function request(path, body) {
  const options = body === undefined ? {} : { method: "POST", body };
  if (body !== undefined && !(body instanceof Blob)) {
    options.body = JSON.stringify(body);
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(path, options).catch(() => {
    throw new Refusal("The editor's server does not answer. Has it been closed?");
  });
  const answer = await response.json();
  if (response.ok) return answer;
  const startsWithWord = /^[a-z]+ /.test(answer.error);
  const first = startsWithWord ? answer.error[0].toUpperCase() : answer.error[0];
  throw new Refusal(first + answer.error.slice(1), response.status);
}

/** A request about this page's draft. */
export const draftRequest = (path, body) => request(`drafts/${store.draft}/${path}`, body);

/** One that carries the layout as it now is. */
export const layoutRequest = (path, more) => draftRequest(path, { layout: store.layout, ...more });

/** A function that runs `work` at once or, if it is busy, once more when it is free. */
export function latestOnly(work) {
  let isBusy = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      isBusy = false;
    }
  };
}
