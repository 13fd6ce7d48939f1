// The records that could not be applied, grouped by cause.

import { address, go } from './address.js';
import { caller, get, post } from './api.js';
import { coordinates } from './changes.js';
import { ask } from './dialog.js';
import { fill, h } from './dom.js';
import { choice } from './forms.js';
import { load, outcomeBox, paged, problem } from './loading.js';
import { absent, badge, button, card, count, counted, empty, facts, keyValue, link, notice, openingRow, text, time, value, words } from './parts.js';

/** @type {Record<string, string | undefined>} */
const CAUSES = {
  unreadable: 'The record could not be decoded.',
  no_key: 'The change does not say which row it is for.',
  no_row: 'A delete has no key, and not exactly one row has its values.',
  rule: 'The row breaks a rule of its contract.',
  unstorable: 'A value cannot be stored.',
  conflict: 'Another change is stored at the same position.',
  erased: "It is an erased subject's, and only its place is kept.",
  column_gone: 'A declared column no longer arrives. The watermark holds.',
  column_retyped: 'A column arrives with another type. The watermark holds.',
  key_changed: "The table's key has changed. The watermark holds.",
  ambiguous_version: 'The record fits several contract versions. The watermark holds.',
  position_reset: "The source's positions started again. Record an epoch.",
};

/** @typedef {{id?: number, table?: string, cause?: string}} Chosen */
/** The buttons for some records. Whatever the outcome, `refresh` then shows them anew. @typedef {(chosen: Chosen, what: string, refresh: () => unknown) => Child} Actions */

/** @param {State} state @param {AbortSignal} signal */
export async function quarantinePage({ cause, table, state = 'waiting' }, signal) {
  const mayDecide = (await caller()).roles.includes('operate');
  const outcome = outcomeBox();
  const [head, list] = [h('div', { class: 'stack' }), h('div', { class: 'stack' })];
  /** @param {'release' | 'discard'} action @param {Chosen} chosen @param {string} what @param {() => unknown} refresh */
  const decide = async (action, chosen, what, refresh) => {
    const text =
      action === 'release'
        ? 'Those that pass now are applied, with their original event times. The others go on waiting.'
        : `A discarded record is never applied, and answers lose the caveat for it. This cannot be undone.${chosen.id ? '' : ' It includes any that arrived since this page was loaded.'}`;
    const reason = await ask({ title: `${words(action)} ${what}?`, text, field: { label: 'Reason' }, confirm: words(action), danger: action === 'discard' }, signal);
    if (reason !== null) {
      await outcome.perform(async () => report(action, chosen, await post(['quarantine', action], { ...chosen, reason })));
      refresh();
      fill(head, load(counts));
    }
  };
  /** @type {Actions} */
  const actions = (chosen, what, refresh) =>
    mayDecide &&
    h(
      'div',
      { class: 'inline' },
      button('Release', () => decide('release', chosen, what, refresh), { 'aria-label': `Release ${what}` }),
      button('Discard', () => decide('discard', chosen, what, refresh), { 'aria-label': `Discard ${what}` }),
    );
  /** @param {{entries: QuarantineEntry[], next: string | null}} answer */
  const rowsOf = ({ entries }) => entries.map((entry) => entryRow(entry, actions));
  const none = empty(cause || table || state !== 'waiting' ? 'No record matches' : 'Nothing waits in the quarantine');
  const showList = () => fill(list, paged(['Id', 'Row', 'Cause', 'Event time', 'Decision'], (after) => get(['quarantine'], { cause, table, state, after }), rowsOf, none));
  /** @param {string} label @param {string} name @param {string | undefined} chosen @param {(string | null)[]} options */
  const filter = (label, name, chosen, options) =>
    choice(label, name, chosen ?? '', [['', 'All'], ...new Set([...options, chosen].flatMap((each) => each ?? []))], (each) => go('quarantine', { cause, table, state, [name]: each }));
  const counts = async () => {
    /** @type {{counts: QuarantineCount[]}} */
    const { counts: all } = await get(['quarantine', 'counts']);
    const groups = Map.groupBy(all.filter((each) => !table || each.table === table), (each) => each.cause);
    return [
      h('div', { class: 'tiles small' }, [...groups].map(([name, tables]) => causeCard(name, tables, table, (chosen, what) => actions(chosen, what, showList)))),
      h(
        'div',
        { class: 'controls' },
        filter('Cause', 'cause', cause, Object.keys(CAUSES)),
        filter('Table', 'table', table, all.map((each) => each.table)),
        choice('State', 'state', state, [['waiting', 'Waiting'], ['all', 'Decided too']], (each) => go('quarantine', { cause, table, state: each })),
      ),
    ];
  };
  fill(head, await counts());
  showList();
  return [outcome.element, head, card('Records', list, !mayDecide && absent('Deciding needs the role operate.'))];
}

/** @param {'release' | 'discard'} action @param {Chosen} chosen @param {{released?: number, remaining?: number, discarded?: number}} result */
async function report(action, chosen, { released = 0, remaining = 0, discarded = 0 }) {
  if (released + remaining + discarded > 0) {
    const done = action === 'discard' ? `Discarded ${counted(discarded, 'record')}.` : `Released ${counted(released, 'record')}. Still failing: ${count(remaining)}.`;
    return notice(remaining > 0 ? 'warn' : 'good', done);
  }
  /** @type {QuarantineEntry | null} */
  const entry = chosen.id ? await get(['quarantine', chosen.id]) : null;
  const fate = entry?.decision === 'released' ? 'released and applied' : entry?.decision;
  return notice('warn', h('strong', {}, 'Nothing was done'), entry ? [` Record ${entry.id} was already ${fate}, `, decider(entry), '.'] : ' None of them was still waiting.');
}

/** @param {QuarantineEntry} entry */
function decider({ decided_by, decided_time }) {
  return [decided_by !== null && ['by ', h('bdi', {}, decided_by), ' '], 'at ', time(decided_time)];
}

/** @param {string} cause @param {QuarantineCount[]} tables @param {string | undefined} only @param {(chosen: Chosen, what: string) => Child} actions */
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

/** A decision changes only its own cell, so the list stays where it is. @param {QuarantineEntry} first @param {Actions} actions */
function entryRow(first, actions) {
  const { id, table, key, cause, detail, event_time } = first;
  const cell = h('div');
  /** @param {QuarantineEntry} entry */
  const show = (entry) =>
    fill(
      cell,
      entry.decision === null
        ? actions({ id }, `record ${id}`, refresh) || absent('waiting')
        : [badge('plain', words(entry.decision)), ' ', h('bdi', {}, entry.reason), h('div', { class: 'muted' }, decider(entry))],
    );
  /** @returns {Promise<void>} */
  const refresh = () => get(['quarantine', id]).then(show, (failure) => fill(cell, problem(failure, refresh)));
  show(first);
  const subject = table === null ? absent('not known') : [`${table} `, key !== null && keyValue(key)];
  return openingRow([id, subject], [badge('plain', words(cause)), ' ', detail], () => load(() => record(id)), [time(event_time), cell]);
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
