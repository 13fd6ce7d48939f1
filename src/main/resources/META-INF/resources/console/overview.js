// Every source and table: its rate, gaps, watermark and contract.

import { address, go } from './address.js';
import { get } from './api.js';
import { fill, h, patch, watchScreen } from './dom.js';
import { choice } from './forms.js';
import { absent, badge, card, count, counted, facts, link, loading, notice, problem, time } from './parts.js';
import { runBadge } from './reconciliation.js';
import { gaps, rate } from './traffic.js';

const REFRESH_MILLIS = 10_000;

/** @type {[string, string][]} */
const SPANS = [['60', 'Last minute'], ['900', 'Last 15 minutes'], ['3600', 'Last hour'], ['86400', 'Last 24 hours'], ['604800', 'Last 7 days']];

/** @param {State} state @param {AbortSignal} signal */
export async function overviewPage({ seconds = '900' }, signal) {
  /** @type {Status} */
  const status = await get(['status']);
  const alerts = h('div', { class: 'stack' }, alertsOf(status));
  const failure = h('div', { class: 'stack' });
  const live = h('input', { id: 'live', type: 'checkbox', checked: true });
  const sources = status.sources.map((source) => sourceSection(source, seconds));
  const refresh = async () => {
    if (live.checked && !document.hidden && !document.querySelector('dialog')) {
      try {
        /** @type {Status} */
        const now = await get(['status']);
        patch(alerts, alertsOf(now));
        fill(failure);
        await Promise.all(now.sources.map((source) => sources.find((each) => each.name === source.source)?.update(source)));
      } catch (error) {
        patch(failure, problem(error), notice('warn', 'The figures below are from before that.'));
      }
    }
    schedule();
  };
  const schedule = () => setTimeout(() => signal.aborted || refresh(), REFRESH_MILLIS);
  schedule();
  return [
    h(
      'div',
      { class: 'controls' },
      choice('Span', 'seconds', seconds, SPANS, (chosen) => go('overview', { seconds: chosen })),
      h('label', { class: 'check' }, live, `Refresh every ${REFRESH_MILLIS / 1000} s`),
    ),
    failure,
    alerts,
    sources.map((source) => source.element),
  ];
}

/** @param {Status} status */
function alertsOf({ halted, building, quarantined, kafka_gaps }) {
  return [
    halted && notice('bad', h('strong', {}, 'Halted'), ' This pod has stopped consuming. Its log says why.'),
    kafka_gaps.length > 0 &&
      notice('bad', h('strong', {}, 'Records lost'), ` Kafka no longer had some records (${counted(kafka_gaps.length, 'gap')}). Reconcile the source.`),
    building && notice('info', 'Views are being built from history. Until then, the definitions before them answer.'),
    quarantined > 0 && notice('warn', link(address('quarantine'), `${counted(quarantined, 'record')} in the quarantine`)),
  ];
}

/** @param {SourceStatus} first @param {string} seconds */
function sourceSection(first, seconds) {
  const summary = h('div', { class: 'inline' });
  const tables = new Map(first.tables.map((table) => [table.table, tableCard(table, seconds)]));
  /** @param {SourceStatus} source */
  const summarise = ({ newest_commit, reconciliation: run, polling }) =>
    patch(
      summary,
      polling?.failing && badge('bad', 'Polling fails'),
      h('span', { class: 'muted' }, 'Newest commit ', time(newest_commit)),
      run
        ? h('span', {}, link(address('reconciliation', { run: run.id }), 'Last reconciliation'), ' ', runBadge(run))
        : h('span', { class: 'muted' }, 'Never reconciled'),
    );
  summarise(first);
  return {
    name: first.source,
    element: h(
      'section',
      { class: 'stack' },
      h('header', { class: 'source' }, h('h2', {}, `Source ${first.source}`), summary),
      h('div', { class: 'tiles' }, [...tables.values()].map((table) => table.element)),
    ),
    /** @param {SourceStatus} source */
    update: (source) => {
      summarise(source);
      return Promise.all(source.tables.map((table) => tables.get(table.table)?.update(table)));
    },
  };
}

/** @param {TableStatus} first @param {string} seconds */
function tableCard(first, seconds) {
  const badges = h('div', { class: 'inline' });
  const pace = h('span');
  const state = h('div');
  const plot = h('div', { class: 'stack traffic' }, loading());
  const element = card(first.table, [facts({ Rate: pace }), state, plot], badges);
  let near = false;
  const measure = async () => {
    try {
      /** @type {Traffic} */
      const traffic = await get(['tables', first.table, 'traffic'], { seconds });
      patch(pace, rate(traffic));
      fill(plot, gaps(traffic));
    } catch (failure) {
      fill(pace, absent('not known'));
      fill(plot, problem(failure, measure));
    }
  };
  /** @param {TableStatus} table */
  const update = async (table) => {
    const waiting = Object.values(table.quarantined).reduce((sum, each) => sum + each, 0);
    const lossy = table.caveats.find((caveat) => caveat.code === 'lossy_source');
    patch(
      badges,
      waiting > 0 && link(address('quarantine', { table: table.table }), badge('warn', `${count(waiting)} quarantined`)),
      lossy && badge('warn', 'Lossy'),
      badge(table.broken ? 'bad' : 'good', `Contract ${table.contract_version} ${table.broken ? 'broken' : 'intact'}`),
    );
    patch(
      state,
      facts({
        Watermark: time(table.watermark),
        'Held because': table.holding,
        Undeclared: table.undeclared_columns.length > 0 && table.undeclared_columns.join(', '),
        Lossy: lossy?.detail,
      }),
    );
    return near && measure();
  };
  update(first);
  watchScreen(element, (now) => (near = now) && measure());
  return { element, update };
}
