// One change: where it came from, the row before and after, the rows that it looked up, and its source transaction.

import { splitKey } from './address.js';
import { get } from './api.js';
import { h } from './dom.js';
import { load } from './loading.js';
import { absent, badge, counted, disclosure, facts, keyValue, link, row, table, text, time, value } from './parts.js';
import { between } from './time.js';
import { briefTransaction } from './transaction.js';

const OPS = { c: 'created', u: 'updated', d: 'deleted', r: 'observed', t: 'truncated' };

/** @typedef {import('./context.js').Context} Context */

/** @param {Change} change @param {Context} context */
export function headline(change, context) {
  const { table: name, key, op, origin } = change;
  return [`${name} `, key !== null && [keyValue(key), ' '], OPS[op], origin !== 'log' && [' ', badge(origin === 'repair' ? 'warn' : 'plain', origin)], missedBadge(change, context)];
}

/** @param {Cause} change @param {Context} context */
function missedBadge(change, context) {
  const own = context.isMissed({ ...change, lookups: {} });
  const rows = Object.values(change.lookups ?? {}).flatMap((each) => (each && context.isMissed(each) ? [each] : []));
  return [
    own && [' ', badge('warn', 'Unknown to the receipt')],
    rows.map((each) => [' ', badge('warn', ['The receipt did not know its ', `${each.table} `, keyValue(each.key)])]),
  ];
}

/** @param {Change} change @param {Context} context */
export function transactionLink({ table: name, transaction: id }, context) {
  return id === null ? absent('none') : link(context.address('transaction', { source: context.sourceOf(name), id }), value(id));
}

/** @param {string} name of a table @param {string | null} key @param {Context} context @param {Child} [label] */
export function rowLink(name, key, context, label = keyValue(key)) {
  return key === null ? label : link(context.address('row', { table: name, key }), label);
}

/** @param {Coordinates | null} kafka */
export function coordinates(kafka) {
  return kafka && [value(kafka.topic), kafka.offset !== null && ` partition ${text(kafka.partition)}, offset ${text(kafka.offset)}`];
}

/** @param {Change} change @param {Context} context */
export function provenance(change, context) {
  /** @param {string} from @param {string} to */
  const later = (from, to) => [time(to), h('span', { class: 'muted' }, ` +${between(from, to)}`.replace('+-', '−'))];
  return facts({
    'Event time': time(change.event_time),
    'Ingestion time': later(change.event_time, change.ingestion_time),
    'Stored time': later(change.ingestion_time, change.stored_time),
    Transaction: transactionLink(change, context),
    'Log position': change.position !== null && value(change.position),
    Topic: change.origin !== 'poll' && coordinates(change.kafka),
    Batch: `${change.batch}, under contract ${change.contract_version}`,
    Row: change.key !== null && rowLink(change.table, change.key, context, 'All its versions'),
  });
}

/** One side of a comparison. @typedef {{heading: string, row: Row | null, unavailable?: string[]}} Side */

/** Two states of a row, with the columns that differ marked. @param {Side} left @param {Side} right */
export function compareRows(left, right) {
  const columns = [...new Set([left, right].flatMap((side) => Object.keys(side.row ?? {})))];
  /** @param {Side} side @param {string} column */
  const cell = (side, column) => (side.unavailable?.includes(column) ? absent('not known') : side.row ? value(side.row[column]) : absent('no row'));
  const compared = table(
    ['Column', left.heading, right.heading],
    columns.map((column) => {
      const known = [left, right].every((side) => side.row && !side.unavailable?.includes(column));
      const differs = known && !same(left.row?.[column], right.row?.[column]);
      return row([column, cell(left, column), differs ? h('mark', {}, cell(right, column)) : cell(right, column)], differs);
    }),
  );
  compared.classList.add('compared');
  return compared;
}

/** @param {FullChange} change */
export function beforeAndAfter({ before, after, unavailable, unavailable_before }) {
  return before || after
    ? compareRows({ heading: 'Before', row: before, unavailable: unavailable_before }, { heading: 'After', row: after, unavailable })
    : absent('There was no row before it, and none after.');
}

/** @param {Value | undefined} left @param {Value | undefined} right */
export function same(left, right) {
  return JSON.stringify(left) === JSON.stringify(right);
}

/** All about a change. @param {Cause} change @param {Context} context */
export function changeDetail(change, context) {
  const { key, transaction } = change;
  return [
    key !== null && load(() => aroundChange(change, key, context)),
    change.lookups && lookedUpRows(change, context),
    provenance(change, context),
    transaction !== null && briefTransaction(context.sourceOf(change.table), transaction, context),
  ];
}

/** @param {Cause} change @param {Context} context */
function lookedUpRows({ lookups = {}, looked_up = {} }, context) {
  const rows = Object.entries(lookups).map(([name, found]) => {
    const read = Object.entries(looked_up[name] ?? {}).map(([column, each]) => h('div', {}, `${column} `, value(each)));
    const origin = found && [rowLink(found.table, found.key, context, [`${found.table} `, keyValue(found.key)]), h('div', {}, time(found.event_time))];
    return row([name, origin ?? absent('no row was found'), read], found !== null && context.isMissed(found));
  });
  return table(['Lookup', 'Row, and its commit', 'Read'], rows);
}

/** @param {Change} change @param {string} key @param {Context} context */
async function aroundChange(change, key, context) {
  /** @type {string | null} */
  let after = null;
  do {
    /** @type {{changes: FullChange[], next: string | null}} */
    const page = await get(['tables', change.table, 'rows', splitKey(key), 'changes', change.event_time], { ...context.when(), after });
    const found = page.changes.find((each) =>
      /** @type {const} */ (['position', 'origin', 'op', 'ingestion_time']).every((part) => each[part] === change[part]),
    );
    if (found) {
      return beforeAndAfter(found);
    }
    after = page.next;
  } while (after !== null);
  return absent("This change is not in the row's history.");
}

/**
 * The changes behind a step or a revision, each of which opens.
 * @param {{causes: Cause[], cause_count: number}} step @param {Context} context @param {boolean} [open] whether the first is
 */
export function causeList({ causes, cause_count }, context, open) {
  return h(
    'div',
    { class: 'causes' },
    causes.map((cause, i) => {
      const window = cause.cause === 'entry' ? 'entered' : cause.cause === 'expiry' ? 'left' : null;
      const summary = window ? [`${cause.table} `, keyValue(cause.key), ` ${window} the window`, missedBadge(cause, context)] : headline(cause, context);
      const body = () => [window && h('p', { class: 'muted' }, 'Nothing was committed then. This is the change that gave the row its values.'), changeDetail(cause, context)];
      return disclosure(summary, body, open && i === 0);
    }),
    cause_count > causes.length && absent(`and ${counted(cause_count - causes.length, 'further change')}`),
  );
}

/** The rows that a value leaves out, since a lookup finds no row. @param {Lineage} lineage @param {Context} context */
export function unmatchedList({ unmatched = [], unmatched_count = 0 }, context) {
  const rows = unmatched.map((change) => disclosure(headline(change, context), () => changeDetail(change, context)));
  return rows.length > 0 && [h('h3', {}, 'Left out, since a lookup finds no row'), h('div', { class: 'causes' }, rows, unmatched_count > rows.length && absent(`and ${counted(unmatched_count - rows.length, 'further row')}`))];
}
