// The frame around the pages: navigation, the focus, the theme and who is signed in.

import { address, current } from './address.js';
import { beginPage, caller, signOut } from './api.js';
import { byId, fill, h } from './dom.js';
import { entityPage } from './entity.js';
import { overviewPage } from './overview.js';
import { button, empty, link, load, notice } from './parts.js';
import { quarantinePage } from './quarantine.js';
import { reconciliationPage } from './reconciliation.js';
import { rowPage, transactionPage } from './records.js';
import { searchPage } from './search.js';
import { windowsPage } from './windows.js';

const THEME = 'stichtag.theme';

/** @type {Map<string, {title: string, make: (state: State, signal: AbortSignal) => Promise<Child>, unlisted?: boolean}>} */
const PAGES = new Map([
  ['overview', { title: 'Overview', make: overviewPage }],
  ['entity', { title: 'Entity', make: entityPage }],
  ['windows', { title: 'Windows', make: windowsPage }],
  ['quarantine', { title: 'Quarantine', make: quarantinePage }],
  ['reconciliation', { title: 'Reconciliation', make: reconciliationPage }],
  ['search', { title: 'Search', make: searchPage }],
  ['row', { title: 'Row', make: rowPage, unlisted: true }],
  ['transaction', { title: 'Source transaction', make: transactionPage, unlisted: true }],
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

async function showCaller() {
  const known = await caller().catch(() => null);
  const name = known && h('span', {}, h('bdi', {}, known.name), ` · ${known.roles.join(', ') || 'no role'}`);
  fill(byId('caller'), name && [name, button('Sign out', signOut)]);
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
  addEventListener('signin', showCaller);
  show(false);
  showCaller();
} else {
  fill(byId('main'), notice('bad', 'This browser would round long numbers, since it lacks JSON.rawJSON. Use a newer one.'));
}
