// Searches an index, now or as of an instant.

import { get } from './api.js';
import { provenance, rowLink } from './changes.js';
import { h } from './dom.js';
import { choice, field, form, submit, valuesOf } from './forms.js';
import { paged } from './loading.js';
import { badge, card, empty, facts, openingRow, time, value } from './parts.js';

const FILTER = 'filter.';

/** @param {State} state @param {import('./context.js').Context} context */
export async function searchPage(state, context) {
  /** @type {Status} */
  const { indexes } = await get(['status']);
  if (indexes.length === 0) {
    return empty('This project has no search index', 'Declare one under indexes in stichtag.yaml.');
  }
  const index = indexes.find((each) => each.index === state.index) ?? indexes[0];
  const { q, mode, as_of } = state;
  const filters = index.filters.map((column) => FILTER + column);
  /** What another index does not have is left out. @param {State} values */
  const show = (values) => {
    const next = indexes.find((each) => each.index === values.index) ?? index;
    const kept = Object.entries(values).filter(([name]) => (name.startsWith(FILTER) ? next.filters.includes(name.slice(FILTER.length)) : name !== 'mode' || next.vectors));
    context.go('search', Object.fromEntries(kept));
  };
  /** @type {HTMLFormElement} */
  const controls = form(
    show,
    choice('Index', 'index', index.index, indexes.map((each) => each.index), () => show(valuesOf(controls))),
    field('Words', 'q', q, { size: 'long', type: 'search', required: true }),
    Boolean(index.vectors) && choice('Mode', 'mode', mode, [['text', 'Text'], ['semantic', 'Semantic'], ['hybrid', 'Hybrid']]),
    filters.map((name) => field(name.slice(FILTER.length), name, state[name])),
    field('As of', 'as_of', as_of, { size: 'instant', placeholder: 'latest, watermark or an instant' }),
    submit('Search'),
  );
  if (!q) {
    return [controls, empty('Enter words to search for', `The index ${index.index} holds ${index.text.join(', ')} of ${index.table}.`)];
  }
  const given = Object.fromEntries(Object.entries(state).filter(([name]) => name.startsWith(FILTER)));
  // An index may be behind the page's batch, and says so unless it is held to it.
  const known_at = context.isPinned() ? context.project.stored_time : null;
  /** @param {{hits: Hit[], next: string | null}} answer */
  const rowsOf = ({ hits }) =>
    hits.map((hit) => {
      const body = () => h('div', { class: 'halves' }, facts(Object.fromEntries(Object.entries(hit.values).map(([name, each]) => [name, value(each)]))), provenance(hit.change, context));
      return openingRow([rowLink(hit.change.table, hit.key, context)], [snippet(hit), hit.superseded && [' ', badge('warn', 'Superseded')]], body, [time(hit.change.event_time)]);
    });
  const hits = paged(
    ['Key', 'Text', 'Event time'],
    (after) => get(['search', state.index ?? index.index], { q, mode, as_of, known_at, ...given, after, limit: 25 }),
    rowsOf,
    empty('Nothing matches'),
  );
  return [controls, card('Hits, the best first', hits)];
}

/** Its highlights count code points. @param {Hit} hit */
function snippet({ snippet: text, highlights }) {
  const letters = [...text];
  const pieces = highlights.map(([start, end], i) => [letters.slice(highlights[i - 1]?.[1] ?? 0, start).join(''), h('mark', {}, letters.slice(start, end).join(''))]);
  return h('bdi', { class: 'snippet' }, pieces, letters.slice(highlights.at(-1)?.[1] ?? 0).join(''));
}
