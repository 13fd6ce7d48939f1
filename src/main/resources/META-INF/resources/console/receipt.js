// What a model saw under a receipt, beside what is known now.

import { get } from './api.js';
import { same } from './changes.js';
import { h } from './dom.js';
import { badge, card, caveats, counted, facts, notice, row, table, time } from './parts.js';
import { read, shownValue } from './values.js';

/**
 * @param {State} state
 * @param {Held} held
 * @param {string | null | undefined} asOf the receipt's instant, or the label's for that of a training set
 * @param {Project} now
 */
export async function comparison(state, held, asOf, now) {
  if (!asOf) {
    return notice('info', "This is a training set's receipt, which holds no instant. Enter a label's time under As of.");
  }
  /** @type {Project} */
  const then = await get(['project'], { receipt: state.receipt });
  const [old, view] = [then, now].map((project) => project.views.find((each) => each.view === state.view));
  const [saw, known, newest] = await Promise.all([
    old ? read(old, state, { receipt: state.receipt, as_of: held.as_of === null ? asOf : null }) : null,
    view ? read(view, state, { as_of: asOf, known_at: now.stored_time }) : null,
    view ? read(view, state, { receipt: now.receipt }) : null,
  ]);
  const names = [...new Set([view, old].flatMap((each) => each?.features.map(({ feature }) => feature) ?? []))];
  const compared = names.filter((name) => [saw, known].every((each) => each && Object.hasOwn(each.values, name)));
  const differing = compared.filter((name) => !same(saw?.values[name], known?.values[name]));
  const rows = names.map((name) => {
    const differs = differing.includes(name);
    const value = shownValue(view, name, known, state);
    return row([name, shownValue(old, name, saw, state), differs ? h('mark', {}, value) : value, shownValue(view, name, newest, state)], differs);
  });
  const word = state.known_at ? `at batch ${now.batch}` : 'now';
  return card(
    `What the model saw, and what is known ${word}`,
    [
      h(
        'div',
        { class: 'across' },
        facts({ 'As of': time(saw?.as_of ?? asOf), 'The receipt knew': [`batch ${held.batch}, stored `, time(held.stored_time)] }),
      ),
      table(['Feature', 'The model saw', `Known ${word} of that instant`, 'Latest'], rows),
      h('p', { class: 'muted' }, 'A receipt holds no entity, request value or excluded row. Enter those that the model sent.'),
      caveats(saw?.caveats.map((caveat) => ({ ...caveat, detail: `Under the receipt: ${caveat.detail}` })) ?? []),
    ],
    badge(differing.length > 0 ? 'warn' : compared.length > 0 ? 'good' : 'plain', `Differences in ${differing.length} of ${counted(compared.length, 'value')}`),
  );
}
