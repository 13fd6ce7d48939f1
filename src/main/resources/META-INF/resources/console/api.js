// Asks the routes under /v1, and asks the user for a credential when they want one.

import { query } from './address.js';
import { ask } from './dialog.js';

const CREDENTIAL = 'stichtag.credential';

/** The service gives a statement 30 seconds, and an operator's action can take many. */
const READ_SECONDS = 40;
const ACTION_SECONDS = 300;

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

/** Once the user has declined to sign in, only they bring the dialog back. */
let declined = false;

/** Gives up the reads of the page before. The signal tells the new page when its own time is over. */
export function beginPage() {
  page.abort();
  page = new AbortController();
  declined = false;
  return page.signal;
}

/** @template T @param {Path} path @param {Arguments} [parameters] @param {number} [seconds] @returns {Promise<T>} */
export async function get(path, parameters = {}, seconds = READ_SECONDS) {
  return send(url(path) + query(parameters), { signal: page.signal }, seconds);
}

/** @template T @param {Path} path @param {object} body @returns {Promise<T>} */
export async function post(path, body) {
  return send(url(path), { method: 'POST', body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } }, ACTION_SECONDS);
}

/** @template T @param {Path} path @returns {Promise<T>} */
export async function remove(path) {
  return send(url(path), { method: 'DELETE' }, ACTION_SECONDS);
}

/** @returns {Promise<Caller>} */
export function caller() {
  return send(url(['caller']), {}, READ_SECONDS);
}

export function isSignedIn() {
  return sessionStorage.getItem(CREDENTIAL) !== null;
}

export function offerSignIn() {
  declined = false;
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

/** @template T @param {string} address @param {RequestInit} request @param {number} seconds @returns {Promise<T>} */
async function send(address, request, seconds) {
  for (;;) {
    const credential = sessionStorage.getItem(CREDENTIAL);
    const headers = { ...request.headers, ...(credential === null ? {} : { Authorization: `Bearer ${credential}` }) };
    const limit = AbortSignal.timeout(seconds * 1000);
    let response, text;
    try {
      response = await fetch(address, { ...request, headers, cache: 'no-store', signal: AbortSignal.any([limit, request.signal ?? limit]) });
      text = await response.text();
    } catch {
      const next = request.method ? 'It may have been done all the same, so look before you try again.' : 'Check that it runs and can be reached.';
      throw new Problem(0, 'no_answer', `The service did not answer${limit.aborted ? ` within ${seconds} s` : ''}. ${next}`);
    }
    if (response.ok) {
      return parse(text);
    }
    const problem = problemOf(response, text, request.method !== undefined);
    if (response.status !== 401) {
      throw problem;
    }
    if (credential === sessionStorage.getItem(CREDENTIAL)) {
      keep(null);
      if (declined || !(await signIn(credential === null ? null : problem))) {
        throw problem;
      }
    }
  }
}

/** @param {string | null} credential */
function keep(credential) {
  credential === null ? sessionStorage.removeItem(CREDENTIAL) : sessionStorage.setItem(CREDENTIAL, credential);
  dispatchEvent(new Event('credential'));
}

/** A number that a double would alter keeps its digits. @template T @param {string} text @returns {T} */
function parse(text) {
  /** @param {string} _name @param {unknown} value @param {{source: string}} [context] */
  const exact = (_name, value, context) =>
    typeof value === 'number' && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;
  return JSON.parse(text, exact);
}

/** @param {Response} response @param {string} text @param {boolean} acts whether the request changes something */
function problemOf(response, text, acts) {
  if (!response.headers.get('Content-Type')?.startsWith('application/problem+json')) {
    // A proxy may have given up on a service that went on.
    const doubt = acts && response.status >= 500 ? ' It may have been done all the same.' : '';
    return new Problem(response.status, 'unexpected_answer', `The answer had the status ${response.status}.${doubt}`);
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
    field: { label: 'Key or token', type: 'password', pattern: '\\s*[!-~]{1,16000}\\s*', title: 'Up to 16,000 ASCII characters, without spaces' },
    confirm: 'Sign in',
  }).then((credential) => {
    signingIn = null;
    declined = credential === null;
    keep(credential);
    return credential !== null;
  });
  return signingIn;
}
