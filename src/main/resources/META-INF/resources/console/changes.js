// One change: where it came from, the row before and after, and its source transaction.

import { address, splitKey } from './address.js';
import { get } from './api.js';
import { h } from './dom.js';
import { absent, badge, counted, disclosure, facts, featureValue, link, load, notice, row, table, text, time, value } from './parts.js';
import { between } from './time.js';

const OPS = { c: 'created', u: 'updated', d: 'deleted', r: 'observed', t: 'truncated' };
const BRIEF_CHANGES = 10;

/** Holds further reads to the batch that the page shows. @typedef {{project: Project, known_at?: string}} Standpoint */

/** @param {State} state @returns {Promise<Standpoint>} */
export async function standpoint({ known_at }) {
  /** @type {Project} */
  const project = await get(['project'], { known_at });
  return { project, known_at };
}

/** @param {Change} change */
export function headline({ table: name, key, op, origin }) {
  return [`${name} `, key !== null && [value(key), ' '], OPS[op], origin !== 'log' && [' ', badge(origin === 'repair' ? 'warn' : 'plain', origin)]];
}

/** @param {Change} change @param {Standpoint} at */
export function transactionLink({ table: name, transaction }, { project, known_at }) {
  const source = sourceOf(name, project);
  return transaction === null ? absent('none') : link(address('transaction', { source, id: transaction, known_at }), value(transaction));
}

/** @param {string} name of a table @param {string} key @param {string} [known_at] */
export function rowLink(name, key, known_at) {
  return link(address('row', { table: name, key, known_at }), value(key));
}

/** @param {string} name of a table @param {Project} project */
function sourceOf(name, project) {
  return project.tables.find((each) => each.table === name)?.source ?? '';
}

/** @param {Coordinates | null} kafka */
export function coordinates(kafka) {
  return kafka && [value(kafka.topic), kafka.offset !== null && ` partition ${text(kafka.partition)}, offset ${text(kafka.offset)}`];
}

/** @param {Change} change @param {Standpoint} at */
export function provenance(change, at) {
  /** @param {string} from @param {string} to */
  const later = (from, to) => [time(to), h('span', { class: 'muted' }, ` +${between(from, to)}`.replace('+-', '−'))];
  return facts({
    'Event time': time(change.event_time),
    'Ingestion time': later(change.event_time, change.ingestion_time),
    'Stored time': later(change.ingestion_time, change.stored_time),
    Transaction: transactionLink(change, at),
    'Log position': change.position !== null && value(change.position),
    Topic: change.origin !== 'poll' && coordinates(change.kafka),
    Batch: `${change.batch}, under contract ${change.contract_version}`,
    Row: change.key !== null && link(address('row', { table: change.table, key: change.key, known_at: at.known_at }), 'All its versions'),
  });
}

/**
 * Two states of a row, with the columns that differ marked.
 * @param {[string, string]} headings @param {Row | null} left @param {Row | null} right @param {string[]} [unavailable] of the right one
 */
export function compareRows(headings, left, right, unavailable = []) {
  const columns = [...new Set([left, right].flatMap((each) => Object.keys(each ?? {})))];
  const compared = table(
    ['Column', ...headings],
    columns.map((column) => {
      const differs = left !== null && right !== null && !same(left[column], right[column]);
      const after = unavailable.includes(column) ? absent('not known') : right ? value(right[column]) : absent('no row');
      return row([column, left ? value(left[column]) : absent('no row'), differs ? h('mark', {}, after) : after], differs);
    }),
  );
  compared.classList.add('compared');
  return compared;
}

/** @param {Value | undefined} left @param {Value | undefined} right */
export function same(left, right) {
  return JSON.stringify(left) === JSON.stringify(right);
}

/** @param {Value} before @param {Value} after */
export function transition(before, after) {
  return h('span', { class: 'transition' }, featureValue(before), h('span', { class: 'muted' }, ' → '), featureValue(after));
}

/** All about a change, of which an answer gave only the origin. @param {Change} change @param {Standpoint} at */
export function changeDetail(change, at) {
  return [
    change.key !== null && load(() => aroundChange(change, change.key ?? '', at)),
    provenance(change, at),
    change.transaction !== null && load(() => briefTransaction(change, change.transaction ?? '', at)),
  ];
}

/** @param {Change} change @param {string} key @param {Standpoint} at */
async function aroundChange(change, key, { project }) {
  /** @type {string | null} */
  let after = null;
  do {
    /** @type {{changes: FullChange[], next: string | null}} */
    const page = await get(['tables', change.table, 'rows', splitKey(key), 'changes', change.event_time], { receipt: project.receipt, after });
    const found = page.changes.find((each) =>
      /** @type {const} */ (['position', 'origin', 'op', 'ingestion_time']).every((part) => each[part] === change[part]),
    );
    if (found) {
      return found.before || found.after
        ? compareRows(['Before', 'After'], found.before, found.after, found.unavailable)
        : absent('There was no row before it, and none after.');
    }
    after = page.next;
  } while (after !== null);
  return absent("This change is not in the row's history.");
}

/** @param {Change} change @param {string} id @param {Standpoint} at */
async function briefTransaction(change, id, at) {
  /** @type {Transaction} */
  const answer = await get(['sources', sourceOf(change.table, at.project), 'transactions', id], {
    receipt: at.project.receipt,
    limit: BRIEF_CHANGES,
  });
  const { changes, features, next } = answer;
  const doubts = omissions(answer);
  const more = next === null && doubts.length === 0 ? '' : 'at least ';
  return disclosure(`Its transaction changed ${more}${counted(changes.length, 'row')} and ${counted(features.length, 'feature')}`, () => [
    h('ul', {}, changes.map((each) => h('li', {}, headline(each)))),
    features.length > 0 && table(EFFECT_HEADINGS, features.map((effect) => effectRow(effect, at))),
    doubts.map((doubt) => notice('warn', doubt)),
  ]);
}

/** A sentence for each thing that a transaction may have changed beyond its listed features. @param {Transaction} transaction */
export function omissions({ failed_features, unlisted_views }) {
  return [
    ...failed_features.map(({ view, feature, detail }) => `${view}:${feature} may have changed too. ${detail}`),
    ...unlisted_views.map((view) => `The view ${view} looks up these rows, and may have changed too.`),
  ];
}

export const EFFECT_HEADINGS = ['Entity', 'Feature', 'Step'];

/** @param {Effect} effect @param {Standpoint} at */
export function effectRow({ view, entity, feature, at: as_of, old_value, new_value }, { known_at }) {
  const target = address('entity', { view, entity, feature, as_of, known_at });
  return row([[`${view} `, value(entity)], link(target, feature), transition(old_value, new_value)]);
}

/**
 * The changes behind a step or a revision, each of which opens.
 * @param {{causes: Cause[], cause_count: number}} step @param {Standpoint} at
 * @param {{open?: boolean, unseenAfter?: number}} [options] whether the first is open, and the last batch that a receipt knew
 */
export function causeList({ causes, cause_count }, at, { open, unseenAfter = Infinity } = {}) {
  return h(
    'div',
    { class: 'causes' },
    causes.map((cause, i) => {
      const window = cause.cause === 'entry' ? 'entered' : cause.cause === 'expiry' ? 'left' : null;
      const summary = [
        window ? [`${cause.table} `, value(cause.key), ` ${window} the window`] : headline(cause),
        cause.batch > unseenAfter && [' ', badge('warn', 'Unknown to the receipt')],
      ];
      const body = () => [window && h('p', { class: 'muted' }, 'Nothing was committed then. This is the change that gave the row its values.'), changeDetail(cause, at)];
      return disclosure(summary, body, open && i === 0);
    }),
    cause_count > causes.length && absent(`and ${counted(cause_count - causes.length, 'further change')}`),
  );
}
