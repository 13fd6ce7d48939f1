// The records that could not be applied, grouped by cause.

import { address, go } from './address.js';
import { get, post } from './api.js';
import { coordinates } from './changes.js';
import { ask } from './dialog.js';
import { fill, h } from './dom.js';
import { choice } from './forms.js';
import { absent, badge, button, card, count, counted, disclosure, empty, facts, link, load, notice, paged, problem, row, text, time, value, words } from './parts.js';

/** @type {Record<string, string | undefined>} */
const CAUSES = {
  unreadable: 'The record could not be decoded.',
  no_key: 'The change does not say which row it is for.',
  rule: 'The row breaks a rule of its contract.',
  unstorable: 'A value cannot be stored.',
  conflict: 'Another change is stored at the same position.',
  column_gone: 'A declared column no longer arrives. The watermark holds.',
  column_retyped: 'A column arrives with another type. The watermark holds.',
  key_changed: "The table's key has changed. The watermark holds.",
  ambiguous_version: 'The record fits several contract versions. The watermark holds.',
  position_reset: "The source's positions started again. Record an epoch.",
};

/** @typedef {{id?: number, table?: string, cause?: string}} Chosen */
/** @typedef {(chosen: Chosen, what: string) => Child} Actions */

/** @param {State} state */
export async function quarantinePage(state) {
  const outcome = h('div', { id: 'outcome', class: 'stack', role: 'status', tabindex: -1 });
  const body = h('div', { class: 'stack' });
  /** @param {'release' | 'discard'} action @param {Chosen} chosen @param {string} what */
  const decide = async (action, chosen, what) => {
    const reason = await ask({
      title: `${words(action)} ${what}?`,
      text:
        action === 'release'
          ? 'Those that pass now are applied, with their original event times. The others go on waiting.'
          : `A discarded record is never applied, and answers lose the caveat for it. This cannot be undone.${chosen.id ? '' : ' It includes any that arrived since this page was loaded.'}`,
      field: { label: 'Reason' },
      confirm: words(action),
      danger: action === 'discard',
    });
    if (reason === null) {
      return;
    }
    fill(outcome, notice('info', 'Working…'));
    outcome.focus();
    try {
      /** @type {{released?: number, remaining?: number, discarded?: number}} */
      const { released = 0, remaining = 0, discarded = 0 } = await post(['quarantine', action], { ...chosen, reason });
      const done = action === 'discard' ? `Discarded ${counted(discarded, 'record')}.` : `Released ${counted(released, 'record')}. Still failing: ${count(remaining)}.`;
      fill(outcome, notice(remaining > 0 ? 'warn' : 'good', done));
      fill(body, load(() => listing(state, actions)));
    } catch (failure) {
      fill(outcome, problem(failure));
    }
  };
  /** @type {Actions} */
  const actions = (chosen, what) =>
    h(
      'div',
      { class: 'inline' },
      button('Release', () => decide('release', chosen, what), { 'aria-label': `Release ${what}` }),
      button('Discard', () => decide('discard', chosen, what), { 'aria-label': `Discard ${what}` }),
    );
  fill(body, await listing(state, actions));
  return [outcome, body];
}

/** @param {State} state @param {Actions} actions */
async function listing({ cause, table, state = 'waiting' }, actions) {
  /** @type {{counts: QuarantineCount[]}} */
  const { counts } = await get(['quarantine', 'counts']);
  const groups = Map.groupBy(counts.filter((each) => !table || each.table === table), (each) => each.cause);
  /** @param {string | null} after */
  const page = async (after) => {
    /** @type {{entries: QuarantineEntry[], next: string | null}} */
    const answer = await get(['quarantine'], { cause, table, state, after });
    return { rows: answer.entries.map((entry) => entryRow(entry, actions)), next: answer.next };
  };
  /** @param {string} label @param {string} name @param {string | undefined} chosen @param {(string | null)[]} options */
  const filter = (label, name, chosen, options) =>
    choice(label, name, chosen ?? '', [['', 'All'], ...new Set([...options, chosen].flatMap((each) => each ?? []))], (each) => go('quarantine', { cause, table, state, [name]: each }));
  return [
    h('div', { class: 'tiles small' }, [...groups].map(([name, tables]) => causeCard(name, tables, table, actions))),
    h(
      'div',
      { class: 'controls' },
      filter('Cause', 'cause', cause, Object.keys(CAUSES)),
      filter('Table', 'table', table, counts.map((each) => each.table)),
      choice('State', 'state', state, [['waiting', 'Waiting'], ['all', 'Decided too']], (each) => go('quarantine', { cause, table, state: each })),
    ),
    card('Records', paged(['Id', 'Row', 'Cause', 'Event time', 'Decision'], page, empty(counts.length === 0 ? 'Nothing waits in the quarantine' : 'No record matches'))),
  ];
}

/** @param {string} cause @param {QuarantineCount[]} tables @param {string | undefined} only @param {Actions} actions */
function causeCard(cause, tables, only, actions) {
  const waiting = tables.reduce((sum, each) => sum + each.waiting, 0);
  const lines = tables.map(({ table, waiting }) =>
    h('li', {}, link(address('quarantine', { cause, table }), `${count(waiting)} of ${table ?? 'no known table'}`)),
  );
  return card(
    words(cause),
    [
      h('p', { class: 'muted' }, CAUSES[cause]),
      h('ul', {}, lines),
      actions({ cause, table: only }, `${counted(waiting, 'record')}${only ? ` of ${only}` : ''} with the cause ${cause}`),
    ],
    badge('warn', `${count(waiting)} waiting`),
  );
}

/** @param {QuarantineEntry} entry @param {Actions} actions */
function entryRow({ id, table, key, cause, detail, event_time, decision, reason }, actions) {
  return row([
    id,
    table === null ? absent('not known') : [`${table} `, key !== null && value(key)],
    disclosure([badge('plain', words(cause)), ' ', detail], () => load(() => record(id))),
    time(event_time),
    decision === null ? actions({ id }, `record ${id}`) : [badge('plain', words(decision)), ' ', h('bdi', {}, reason)],
  ]);
}

/** @param {number} id */
async function record(id) {
  /** @type {QuarantineEntry & {record: QuarantinedRecord}} */
  const { record, transaction, kafka, stored_time } = await get(['quarantine', id]);
  /** @param {string | null} plain @param {string | null} base64 */
  const bytes = (plain, base64) => [plain === null && base64 !== null && badge('plain', 'base64'), value(plain ?? base64)];
  return facts({
    Transaction: value(transaction),
    Topic: coordinates(kafka),
    'Stored time': time(stored_time),
    Headers: value(text(record.headers)),
    Key: bytes(record.key, record.key_base64),
    Value: bytes(record.value, record.value_base64),
  });
}
