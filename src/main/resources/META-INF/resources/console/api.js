// Asks the routes under /v1, and asks the user for a credential when they want one.

import { query } from './address.js';
import { ask } from './dialog.js';

const CREDENTIAL = 'stichtag.credential';

/** A path's segments. An array is the parts of one key. @typedef {(string | number | string[])[]} Path */

export class Problem extends Error {
  /** @param {number} status @param {string} code @param {string} detail */
  constructor(status, code, detail) {
    super(detail);
    this.status = status;
    this.code = code;
  }
}

let page = new AbortController();

/** @type {Promise<boolean> | null} */
let signingIn = null;

/** Gives up the reads of the page before. The signal tells the new page when its own time is over. */
export function beginPage() {
  page.abort();
  page = new AbortController();
  return page.signal;
}

/** @template T @param {Path} path @param {Arguments} [parameters] @returns {Promise<T>} */
export async function get(path, parameters = {}) {
  return send(url(path) + query(parameters), { signal: page.signal });
}

/** @template T @param {Path} path @param {object} body @returns {Promise<T>} */
export async function post(path, body) {
  return send(url(path), {
    method: 'POST',
    body: JSON.stringify(body),
    headers: { 'Content-Type': 'application/json' },
  });
}

/** @returns {Promise<Caller | null>} null if the service did not want a credential */
export async function caller() {
  return sessionStorage.getItem(CREDENTIAL) === null ? null : send(url(['caller']), {});
}

export function signOut() {
  sessionStorage.removeItem(CREDENTIAL);
  location.reload();
}

/** @param {Path} path */
function url(path) {
  const segments = path.map((segment) => [segment].flat().map(encodeURIComponent).join(','));
  // A browser would resolve these, and so ask another route.
  const lost = segments.find((segment) => /^\.{0,2}$/.test(segment));
  if (lost !== undefined) {
    throw new Problem(0, 'not_addressable', `A browser cannot put '${lost}' in a path. Use POST /v1/features.`);
  }
  return `v1/${segments.join('/')}`;
}

/** @template T @param {string} address @param {RequestInit} request @returns {Promise<T>} */
async function send(address, request) {
  for (;;) {
    const credential = sessionStorage.getItem(CREDENTIAL);
    const headers = { ...request.headers, ...(credential === null ? {} : { Authorization: `Bearer ${credential}` }) };
    let response, text;
    try {
      response = await fetch(address, { ...request, headers, cache: 'no-store' });
      text = await response.text();
    } catch {
      throw new Problem(0, 'no_answer', 'The service did not answer. Check that it runs and can be reached.');
    }
    if (response.ok) {
      return parse(text);
    }
    const problem = problemOf(response, text);
    const renewed = credential !== sessionStorage.getItem(CREDENTIAL);
    if (response.status !== 401 || !(renewed || (await signIn(credential === null ? null : problem)))) {
      throw problem;
    }
  }
}

/** A number that a double would alter keeps its digits. @template T @param {string} text @returns {T} */
function parse(text) {
  /** @param {string} _name @param {unknown} value @param {{source: string}} [context] */
  const exact = (_name, value, context) =>
    typeof value === 'number' && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;
  return JSON.parse(text, exact);
}

/** @param {Response} response @param {string} text */
function problemOf(response, text) {
  if (!response.headers.get('Content-Type')?.startsWith('application/problem+json')) {
    return new Problem(response.status, 'unexpected_answer', `The answer had the status ${response.status}.`);
  }
  /** @type {{code: string, detail: string, expected: string, found: string}} */
  const { code, detail, expected, found } = JSON.parse(text);
  // The next step after a 401 is written for programs.
  return new Problem(response.status, code, response.status === 401 ? `Expected ${expected}, but found ${found}.` : detail);
}

/** One dialog serves all requests that wait. @param {Problem | null} refusal of the credential before */
function signIn(refusal) {
  signingIn ??= ask({
    title: 'Sign in',
    text: 'This service needs an API key or an OIDC token. It is kept in this tab until you close it or sign out.',
    error: refusal?.message,
    field: { label: 'Key or token', type: 'password', pattern: '\\s*[!-~]+\\s*', title: 'ASCII without spaces' },
    confirm: 'Sign in',
  }).then((credential) => {
    signingIn = null;
    if (credential !== null) {
      sessionStorage.setItem(CREDENTIAL, credential);
      dispatchEvent(new Event('signin'));
    }
    return credential !== null;
  });
  return signingIn;
}
