// Erasures and legal holds. A subject's key goes into no address, where the browser's history would keep it.

import { caller, get, post, remove } from './api.js';
import { ask } from './dialog.js';
import { fill, h } from './dom.js';
import { choice, field, form, submit } from './forms.js';
import { followedRow, outcomeBox, paged } from './loading.js';
import { absent, badge, button, card, count, empty, facts, keyValue, notice, row, table, time, words } from './parts.js';

/** @typedef {(action: () => Promise<Child>) => Promise<void>} Perform */

/** @param {State} _state @param {AbortSignal} signal */
export async function erasuresPage(_state, signal) {
  /** @type {[Caller, {subjects: string[]}]} */
  const [{ roles }, { subjects }] = await Promise.all([caller(), get(['erasures'], { limit: 1 })]);
  const mayErase = roles.includes('erase');
  const outcome = outcomeBox();
  const [erasures, holds] = [h('div', { class: 'stack' }), h('div', { class: 'stack' })];
  /** @type {Perform} */
  const perform = (action) => outcome.perform(action).then(show);
  const show = () => {
    fill(erasures, erasureList(signal));
    fill(holds, holdList(mayErase ? perform : null, signal));
  };
  show();
  const declared = subjects.length > 0;
  return [
    outcome.element,
    card('Erasures', [mayErase && declared && eraseForm(subjects, perform, signal), erasures], absent(!declared ? 'This project declares no subject.' : mayErase ? '' : 'Erasing needs the role erase.')),
    card('Holds', [(mayErase || roles.includes('operate')) && holdForm(subjects, perform), holds]),
  ];
}

/** @param {Record<string, number>} records */
function counts(records) {
  return Object.entries(records).map(([name, number]) => `${count(number)} of ${name}`).join(', ') || 'none';
}

/** It shows a dry run, and asks for the reason there. @param {string[]} subjects @param {Perform} perform @param {AbortSignal} signal */
function eraseForm(subjects, perform, signal) {
  /** @param {State} values */
  const erase = ({ subject, key }) =>
    perform(async () => {
      /** @type {ErasureOutlook} */
      const { records, rows, features, hold } = await post(['erasures'], { subject, key, dry_run: true });
      const more = [
        facts({ Records: counts(records), Features: features.join(', ') || 'none' }),
        rows.length > 0 && table(['Row', 'Records', 'Erases'], rows.map((each) => row([[`${each.table} `, keyValue(each.key)], count(each.records), each.columns?.join(', ') ?? 'all']))),
        hold !== null && notice('warn', `It will wait for hold ${hold}.`),
      ];
      const text = 'This cannot be undone. The reason goes on record, so it should hold nothing personal.';
      const reason = await ask({ title: `Erase ${subject} ${key}?`, text, more, field: { label: 'Reason' }, confirm: 'Erase', danger: true }, signal);
      if (reason === null) {
        return notice('info', 'Nothing was erased.');
      }
      /** @type {ErasureOutlook} */
      const { id } = await post(['erasures'], { subject, key, reason });
      return notice('good', `Erasure ${id} is recorded.`);
    });
  return form(erase, choice('Subject', 'subject', undefined, subjects), field('Key', 'key', undefined, { required: true }), submit('Show what it erases'));
}

/** @param {AbortSignal} signal */
function erasureList(signal) {
  /** @param {Erasure} erasure @param {Child} failure */
  const cells = ({ id, state, subject, table: name, columns, reason, caller: by, requested, ended, hold, records }, failure) => [
    id,
    subject ?? `${name}: ${columns?.join(', ')}`,
    failure ?? [badge(state === 'done' ? 'good' : state === 'held' ? 'warn' : 'info', words(state)), hold !== null && ` by hold ${hold}`, ended && h('div', {}, time(ended))],
    counts(records),
    [h('bdi', {}, by), h('div', {}, time(requested))],
    h('bdi', {}, reason),
  ];
  /** @param {{erasures: Erasure[], next: string | null}} answer */
  const rowsOf = (answer) => answer.erasures.map((each) => followedRow(each, { goesOn: ({ state }) => state !== 'done', ask: () => get(['erasures', each.id]), signal }, cells));
  return paged(['Id', 'Of', 'State', 'Records', 'Asked for', 'Reason'], (after) => get(['erasures'], { after }), rowsOf, empty('No erasures'));
}

/** @param {string[]} subjects @param {Perform} perform */
function holdForm(subjects, perform) {
  /** @param {State} values */
  const place = ({ on, held, reason }) =>
    perform(async () => {
      /** @type {Hold} */
      const { id } = await post(['holds'], on ? { subject: on, key: held, reason } : { table: held, reason });
      return notice('good', `Hold ${id} is placed.`);
    });
  return form(
    place,
    choice('On', 'on', undefined, [...subjects, ['', 'a table']]),
    field("Its key, or the table's name", 'held', undefined, { required: true }),
    field('Reason', 'reason', undefined, { size: 'long', required: true }),
    submit('Place a hold', 'place'),
  );
}

/** @param {Perform | null} perform null for a caller who may lift none @param {AbortSignal} signal */
function holdList(perform, signal) {
  /** @param {Hold} hold */
  const lift = async ({ id }) => {
    const text = 'Erasures that wait for it start at once, and retention goes on. Neither can be undone.';
    if ((await ask({ title: `Lift hold ${id}?`, text, confirm: 'Lift', danger: true }, signal)) !== null) {
      perform?.(() => remove(['holds', id]).then(() => notice('good', `Hold ${id} is lifted.`)));
    }
  };
  /** @param {{holds: Hold[], next: string | null}} answer */
  const rowsOf = (answer) =>
    answer.holds.map((hold) =>
      row([
        hold.id,
        hold.table === null ? [`${hold.subject} `, hold.key !== null && keyValue(hold.key)] : `table ${hold.table}`,
        [h('bdi', {}, hold.caller), h('div', {}, time(hold.placed))],
        h('bdi', {}, hold.reason),
        hold.lifted
          ? ['Lifted by ', h('bdi', {}, hold.lifted_by), h('div', {}, time(hold.lifted))]
          : h('div', { class: 'inline' }, badge('warn', 'In force'), perform && button('Lift', () => lift(hold), { 'aria-label': `Lift hold ${hold.id}` })),
      ]),
    );
  return paged(['Id', 'On', 'Placed', 'Reason', 'State'], (after) => get(['holds'], { state: 'all', after }), rowsOf, empty('No holds'));
}
