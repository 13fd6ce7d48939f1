// Reconciliation runs, and the differences that each found.

import { address, go } from './address.js';
import { caller, get, post } from './api.js';
import { compareRows, rowLink } from './changes.js';
import { ask } from './dialog.js';
import { fill, h, patch } from './dom.js';
import { choice } from './forms.js';
import { follow, followedRow, outcomeBox, paged } from './loading.js';
import { absent, badge, button, card, count, counted, empty, facts, featureValue, keyValue, link, notice, openingRow, row, table, time, words } from './parts.js';
import { between } from './time.js';

/** @typedef {import('./context.js').Context} Context */

/** @type {(keyof RunCounts)[]} */
const COUNTS = ['source_rows', 'stream_rows', 'row_differences', 'values_compared', 'feature_differences', 'derived_faults', 'repaired_rows', 'held_rows', 'archived_rows'];

/** @param {Run} run */
const differencesOf = (run) => run.row_differences + run.feature_differences + run.derived_faults;

/** @param {Run} run */
export function runBadge(run) {
  if (run.state !== 'succeeded') {
    return badge(run.state === 'running' ? 'info' : 'bad', words(run.state));
  }
  if (differencesOf(run) === 0) {
    return badge('good', 'No differences');
  }
  return badge('warn', `Found differences, ${run.dry_run ? 'and changed nothing' : `and repaired ${counted(run.repaired_rows, 'row')}`}`);
}

/** @param {Run} run */
function kindOf({ scheduled, dry_run, forced }) {
  return [scheduled ? 'Scheduled' : 'By hand', dry_run && 'dry run', forced && 'forced'].filter(Boolean).join(', ');
}

/** @param {string | number} id @param {AbortSignal} signal */
function whileRunning(id, signal) {
  /** @type {() => Promise<Run>} */
  const ask = () => get(['reconciliations', id]);
  return { goesOn: (/** @type {Run} */ run) => run.state === 'running', ask, signal };
}

/** @param {State} state @param {Context} context @param {AbortSignal} signal */
export function reconciliationPage({ run }, context, signal) {
  return run ? runPage(run, context, signal) : listPage(context, signal);
}

/** @param {Context} context @param {AbortSignal} signal */
async function listPage({ project }, signal) {
  const mayStart = (await caller()).roles.includes('operate');
  const sources = choice('Source', 'source', undefined, [...new Set(project.tables.map((each) => each.source))]);
  const outcome = outcomeBox();
  const list = h('div', { class: 'stack' });
  /** @param {boolean} dry_run */
  const start = async (dry_run) => {
    const source = sources.querySelector('select')?.value;
    const text = dry_run
      ? "It reads all of the source's tables, logs the differences, and changes nothing."
      : "It reads all of the source's tables, and appends a repair for each row that the stream has wrong.";
    if ((await ask({ title: `Reconcile ${source}?`, text, confirm: 'Start' }, signal)) !== null) {
      await outcome.perform(async () => void go('reconciliation', { run: /** @type {Run} */ (await post(['reconciliations'], { source, dry_run })).id }));
      showList();
    }
  };
  /** @param {Run} run @param {Child} failure */
  const cells = (run, failure) => [
    link(address('reconciliation', { run: run.id }), `Run ${run.id}`),
    run.source,
    time(run.started),
    kindOf(run),
    failure ?? runBadge(run),
    ...[run.row_differences, run.feature_differences, run.repaired_rows].map((number) => (run.state === 'failed' && number === 0 ? absent('not known') : count(number))),
  ];
  /** @param {{reconciliations: Run[], next: string | null}} answer */
  const rowsOf = (answer) => answer.reconciliations.map((run) => followedRow(run, whileRunning(run.id, signal), cells));
  const headings = ['Run', 'Source', 'Started', 'Kind', 'Outcome', 'Row differences', 'Feature differences', 'Repaired rows'];
  const none = empty('No run yet', 'A run compares the stream with a snapshot of its source, which needs the source’s url.');
  const showList = () => fill(list, paged(headings, (after) => get(['reconciliations'], { after }), rowsOf, none));
  showList();
  return [
    mayStart && h('div', { class: 'controls' }, sources, button('Dry run', () => start(true)), button('Reconcile', () => start(false), { class: 'primary' })),
    outcome.element,
    card('Runs', list, !mayStart && absent('Starting one needs the role operate.')),
  ];
}

/** @param {string} id @param {Context} context @param {AbortSignal} signal */
async function runPage(id, context, signal) {
  const report = h('div', { class: 'stack', 'aria-live': 'polite' });
  const found = h('div', { class: 'stack' });
  const how = whileRunning(id, signal);
  follow(await how.ask(), how, (run, failure) => {
    patch(report, summary(run));
    fill(found, failure ?? (run.state !== 'running' && card('Differences', differences(run, context))));
  });
  return [report, found];
}

/** @param {Run} run */
function summary(run) {
  // A run that failed has zeros for what it never came to.
  const shown = (/** @type {number | undefined} */ number) => (number || run.state !== 'failed' ? count(number ?? 0) : '–');
  const tables = Object.entries(run.tables).map(([name, counts]) => row([name, ...COUNTS.map((each) => shown(counts[each]))]));
  const held = Object.keys(run.tables).filter((name) => run.tables[name].held_rows > 0);
  return card(
    `Run ${run.id} of ${run.source}`,
    [
      run.problem && notice('bad', run.problem),
      held.length > 0 && notice('info', 'Look at the differences. If the source is right, run ', h('code', {}, `stichtag reconcile --source ${run.source} --force ${held.join(',')}`)),
      h(
        'div',
        { class: 'across' },
        facts({
          Kind: kindOf(run),
          Started: time(run.started),
          Took: run.ended && between(run.started, run.ended),
          Now: run.state === 'running' && `${run.phase}, ${count(run.done)} rows`,
          Snapshot: time(run.snapshot_time),
        }),
      ),
      tables.length > 0 && table(['Table', ...COUNTS.map(words)], tables),
      run.not_checked.length > 0 && table(['Not checked', 'Why'], run.not_checked.map(({ what, reason }) => row([what, reason]))),
    ],
    runBadge(run),
  );
}

/** @param {Run} run @param {Context} context */
function differences(run, context) {
  const none =
    run.state === 'failed'
      ? empty('This run did not finish', 'It proves nothing about the stream.')
      : differencesOf(run) > 0
        ? empty('Its differences are no longer kept')
        : empty('This run found no difference');
  /** @param {{differences: Difference[], next: string | null}} answer */
  const rowsOf = (answer) => answer.differences.map((each) => differenceRow(each, context));
  return paged(['Kind', 'Of', 'Difference', 'Action'], (after) => get(['reconciliations', run.id, 'differences'], { after }), rowsOf, none);
}

/** @param {Difference} difference @param {Context} context */
function differenceRow(difference, context) {
  const kind = [words(difference.kind), difference.erased && [' ', badge('plain', 'Values erased')]];
  if (difference.kind === 'row') {
    const { table, key, fault, refusal, stream_value, batch_value, unavailable, action } = difference;
    const refused = fault === 'refused';
    const body = () => [
      refused && notice('warn', 'The source has this row, and its contract refuses it. Its values are in the ', link(address('quarantine', { table }), 'quarantine'), ' after a real run.'),
      compareRows({ heading: 'Stream', row: stream_value, unavailable }, { heading: 'Source', row: batch_value, unavailable: refused ? Object.keys(stream_value ?? {}) : [] }),
    ];
    return openingRow([kind, [`${table} `, rowLink(table, key, context)]], [words(fault), refusal && `: ${refusal}`], body, [words(action)]);
  }
  const { view, entity, feature } = difference;
  const subject = entity == null ? view : link(context.address('entity', { view, entity, feature }), [`${view} `, keyValue(entity), ` ${feature}`]);
  if (difference.kind !== 'feature') {
    return row([kind, subject, 'Derived wrongly from history', words(difference.action)]);
  }
  const { stream_value, batch_value, fault, rows, tolerated } = difference;
  const table = context.project.views.find((each) => each.view === view)?.table ?? '';
  const blamed = fault === 'derived' ? 'a wrong derivation' : rows.length === 0 ? 'rows that differ' : rows.map((key) => [rowLink(table, key, context, [`${table} `, keyValue(key)]), ' ']);
  const sides = facts({ Stream: featureValue(stream_value), Source: featureValue(batch_value), 'Because of': blamed });
  return row([kind, subject, !difference.erased && h('div', { class: 'across' }, sides), tolerated && 'Tolerated']);
}
