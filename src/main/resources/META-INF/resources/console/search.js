// Searches an index, now or as of an instant.

import { go } from './address.js';
import { get } from './api.js';
import { provenance, rowLink, standpoint } from './changes.js';
import { h } from './dom.js';
import { choice, field, form, submit } from './forms.js';
import { badge, card, caveats, disclosure, empty, facts, paged, row, time, value } from './parts.js';

const FILTER = 'filter.';

/** @param {State} state */
export async function searchPage(state) {
  /** @type {[Status, import('./changes.js').Standpoint]} */
  const [{ indexes }, at] = await Promise.all([get(['status']), standpoint(state)]);
  if (indexes.length === 0) {
    return empty('This project has no search index', 'Declare one under indexes in stichtag.yaml.');
  }
  const index = indexes.find((each) => each.index === state.index) ?? indexes[0];
  const { q, mode, as_of, known_at } = state;
  const filters = index.filters.map((column) => FILTER + column);
  const controls = form(
    (values) => go('search', { ...values, known_at }),
    choice('Index', 'index', index.index, indexes.map((each) => each.index), (name) => go('search', { index: name, q, as_of, known_at })),
    field('Words', 'q', q, { size: 'long', type: 'search', required: true }),
    Boolean(index.vectors) && choice('Mode', 'mode', mode, [['text', 'Text'], ['semantic', 'Semantic'], ['hybrid', 'Hybrid']]),
    filters.map((name) => field(name.slice(FILTER.length), name, state[name])),
    field('As of', 'as_of', as_of, { size: 'instant', placeholder: 'latest, watermark or an instant' }),
    submit('Search'),
  );
  if (!q) {
    return [controls, empty('Enter words to search for', `The index ${index.index} holds ${index.text.join(', ')} of ${index.table}.`)];
  }
  /** @param {string | null} after */
  const page = async (after) => {
    const given = Object.fromEntries(Object.entries(state).filter(([name]) => name.startsWith(FILTER)));
    /** @type {{hits: Hit[], next: string | null, caveats: Caveat[]}} */
    const answer = await get(['search', state.index ?? index.index], { q, mode, as_of, known_at, ...given, after, limit: 25 });
    const rows = answer.hits.map((hit) => {
      const body = () => h('div', { class: 'halves' }, facts(Object.fromEntries(Object.entries(hit.values).map(([name, each]) => [name, value(each)]))), provenance(hit.change, at));
      return row([rowLink(hit.change.table, hit.key, known_at), disclosure([snippet(hit), hit.superseded && [' ', badge('warn', 'Superseded')]], body), time(hit.change.event_time)]);
    });
    return { rows, next: answer.next, notes: caveats(answer.caveats) };
  };
  return [controls, card('Hits, the best first', paged(['Key', 'Text', 'Event time'], page, empty('Nothing matches')))];
}

/** Its highlights count code points. @param {Hit} hit */
function snippet({ snippet: text, highlights }) {
  const letters = [...text];
  const pieces = highlights.map(([start, end], i) => [letters.slice(highlights[i - 1]?.[1] ?? 0, start).join(''), h('mark', {}, letters.slice(start, end).join(''))]);
  return h('bdi', { class: 'snippet' }, pieces, letters.slice(highlights.at(-1)?.[1] ?? 0).join(''));
}
