// What a model saw under a receipt, beside what is known now, and why the two differ.

import { splitKey } from './address.js';
import { get } from './api.js';
import { changeDetail, headline, same } from './changes.js';
import { h } from './dom.js';
import { caveats, paged } from './loading.js';
import { absent, badge, card, counted, facts, link, notice, openingRow, row, table, time } from './parts.js';
import { definition, read, shownValue } from './values.js';

/** @typedef {import('./context.js').Context} Context */

/**
 * @param {View} view as it is now
 * @param {string} entity
 * @param {Context} context
 * @param {Held} held
 */
export async function comparison(view, entity, context, held) {
  // A training set's receipt takes the label's instant.
  const asOf = held.as_of ?? context.values.as_of;
  if (!asOf) {
    return notice('info', "This is a training set's receipt, which holds no instant. Enter a label's time under As of.");
  }
  const { receipt } = context.values;
  // Both sides have the receipt's own business date.
  context = held.as_of === null ? context : context.with({ effective_at: held.effective_at });
  /** @type {Project} */
  const then = await get(['project'], { receipt });
  const old = then.views.find((each) => each.view === view.view);
  const [saw, known, newest] = await Promise.all([
    old ? read(old, entity, context, { receipt, as_of: held.as_of === null ? asOf : null }) : null,
    read(view, entity, context, context.when(asOf)),
    read(view, entity, context, context.when()),
  ]);
  const features = [...new Set([view, old].flatMap((each) => each?.features.map(({ feature }) => feature) ?? []))].map((name) => {
    const [before, now] = [old, view].map((each) => each?.features.find(({ feature }) => feature === name));
    const compared = [saw, known].every((each) => each && Object.hasOwn(each.values, name));
    const redefined = before && now && !same(Object.entries(before.definition).sort(), Object.entries(now.definition).sort());
    return { name, before, now, compared, redefined, differs: compared && !same(saw?.values[name], known?.values[name]) };
  });
  const rows = features.map(({ name, before, now, differs, redefined }) => {
    const value = shownValue(now, known, context);
    const label = [name, redefined && [' ', badge('warn', 'Redefined')]];
    return row([label, shownValue(before, saw, context), differs ? h('mark', {}, value) : value, shownValue(now, newest, context)], differs);
  });
  const definitions = features.flatMap(({ name, before, now, redefined }) => (before && now && redefined ? [row([name, definition(before), definition(now)])] : []));
  const [differing, compared] = [features.filter((each) => each.differs).length, features.filter((each) => each.compared).length];
  const word = context.isPinned() ? `at batch ${context.project.batch}` : 'now';
  return card(
    `What the model saw, and what is known ${word}`,
    [
      h('div', { class: 'across' }, facts({ 'As of': time(saw?.as_of ?? asOf), 'The receipt knew': [`batch ${held.batch}, stored `, time(held.stored_time)] })),
      table(['Feature', 'The model saw', `Known ${word} of that instant`, 'Latest'], rows),
      h(
        'p',
        { class: 'muted' },
        'A receipt holds no entity, request value or excluded row. Enter those that the model sent.',
        held.time === 'latest' && differing > 0 && ' It asked for the latest, which also counts commits that are dated after its instant.',
      ),
      caveats([saw], 'Under the receipt: '),
      definitions.length > 0 && [
        notice('warn', h('strong', {}, 'The definitions differ'), ' These values can differ though no data has changed.'),
        table(['Feature', 'Under the receipt', `Definition ${word}`], definitions),
      ],
      known && [h('h3', {}, 'Changes that the receipt did not know'), missedChanges(view, entity, context, asOf, Object.keys(known.values))],
    ],
    badge(differing > 0 ? 'warn' : compared > 0 ? 'good' : 'plain', `Differences in ${differing} of ${counted(compared, 'value')}`),
  );
}

/** @param {View} view @param {string} entity @param {Context} context @param {string} asOf @param {string[]} features */
function missedChanges(view, entity, context, asOf, features) {
  const parameters = { ...context.when(asOf), ...context.sent(view), by: context.values.receipt, features: features.length < view.features.length ? features.join(',') : null };
  /** @param {{changes: Change[], next: string | null}} answer */
  const rowsOf = ({ changes }) =>
    changes.map((change) => {
      const instant = link(context.address('entity', { view: view.view, entity, as_of: change.event_time }), time(change.event_time));
      return openingRow([instant, time(change.stored_time)], headline(change, context), () => changeDetail(change, context));
    });
  const list = paged(
    ['Event time', 'Stored time', 'Change'],
    (after) => get(['features', view.view, splitKey(entity), 'missed-changes'], { ...parameters, after }),
    rowsOf,
    absent('None bears on these values.'),
  );
  list.id = 'missed';
  return list;
}
