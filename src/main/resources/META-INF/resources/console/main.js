// The frame around the pages: navigation, the focus, the theme and who is signed in.

import { address, current } from './address.js';
import { beginPage, caller, isSignedIn, signOut } from './api.js';
import { Context } from './context.js';
import { decisionsPage } from './decisions.js';
import { byId, fill, h } from './dom.js';
import { entityPage } from './entity.js';
import { erasuresPage } from './erasures.js';
import { overviewPage } from './overview.js';
import { button, empty, link, notice } from './parts.js';
import { load } from './loading.js';
import { quarantinePage } from './quarantine.js';
import { reconciliationPage } from './reconciliation.js';
import { rowPage } from './row.js';
import { searchPage } from './search.js';
import { transactionPage } from './transaction.js';
import { windowsPage } from './windows.js';

const THEME = 'stichtag.theme';

/** @typedef {(state: State, signal: AbortSignal) => Promise<Child>} Page */

/** @param {(state: State, context: Context, signal: AbortSignal) => Promise<Child> | Child} make @returns {Page} */
const inContext = (make) => async (state, signal) => {
  const context = await Context.open(state);
  return [context.banner(), await make(state, context, signal)];
};

/** @type {Map<string, {title: string, make: Page, unlisted?: boolean}>} */
const PAGES = new Map([
  ['overview', { title: 'Overview', make: overviewPage }],
  ['entity', { title: 'Entity', make: inContext(entityPage) }],
  ['decisions', { title: 'Decisions', make: decisionsPage }],
  ['windows', { title: 'Windows', make: inContext(windowsPage) }],
  ['quarantine', { title: 'Quarantine', make: quarantinePage }],
  ['reconciliation', { title: 'Reconciliation', make: inContext(reconciliationPage) }],
  ['search', { title: 'Search', make: inContext(searchPage) }],
  ['erasures', { title: 'Erasures', make: erasuresPage }],
  ['row', { title: 'Row', make: inContext(rowPage), unlisted: true }],
  ['transaction', { title: 'Source transaction', make: inContext(transactionPage), unlisted: true }],
]);

const NO_PAGE = {
  title: 'No such page',
  make: async () => empty('This address leads nowhere', link(address('overview'), 'Go to the overview')),
};

/** @param {boolean} moved whether the user came from another address of the console */
function show(moved) {
  const { page, state } = current();
  const { title, make } = PAGES.get(page) ?? NO_PAGE;
  const focused = byId('main').contains(document.activeElement) ? document.activeElement?.id : undefined;
  const signal = beginPage();
  const heading = h('h1', { id: 'title', tabindex: -1 }, title);
  const refocus = () => focused && document.activeElement === heading && document.getElementById(focused)?.focus();
  document.title = `${title} · stichtag`;
  for (const each of byId('pages').children) {
    each.ariaCurrent = each.getAttribute('href') === address(page) ? 'page' : null;
  }
  fill(byId('main'), heading, load(() => make(state, signal), refocus));
  if (moved) {
    heading.focus();
  }
}

/** Signing out must not depend on an answer, since the credential may be what prevents one. */
async function showCaller() {
  const name = h('span');
  fill(byId('caller'), isSignedIn() && [name, button('Sign out', signOut)]);
  const known = isSignedIn() ? await caller().catch(() => null) : null;
  fill(name, known && [h('bdi', {}, known.name), ` · ${known.roles.join(', ') || 'no role'}`]);
}

function offerThemes() {
  const select = /** @type {HTMLSelectElement} */ (byId('theme'));
  select.value = localStorage.getItem(THEME) ?? '';
  document.documentElement.dataset.theme = select.value;
  select.addEventListener('change', () => {
    localStorage.setItem(THEME, select.value);
    document.documentElement.dataset.theme = select.value;
  });
}

if (typeof JSON.rawJSON === 'function') {
  offerThemes();
  fill(byId('pages'), [...PAGES].map(([page, { title, unlisted }]) => !unlisted && link(address(page), title)));
  byId('skip').addEventListener('click', () => byId('title').focus());
  addEventListener('hashchange', () => show(true));
  addEventListener('credential', showCaller);
  show(false);
  showCaller();
} else {
  fill(byId('main'), notice('bad', 'This browser would round long numbers, since it lacks JSON.rawJSON. Use a newer one.'));
}
