// Every source, table and search index: its rate, gaps, watermark and contract.

import { address, go } from './address.js';
import { get } from './api.js';
import { fill, h, patch, watchScreen } from './dom.js';
import { choice } from './forms.js';
import { caveats, loading, problem } from './loading.js';
import { absent, badge, button, card, count, counted, facts, link, notice, row, table, text, time, value } from './parts.js';
import { runBadge } from './reconciliation.js';
import { between, duration } from './time.js';
import { gaps, rate } from './traffic.js';

const REFRESH_SECONDS = 10;

/** Less than other reads get, since the page would show old figures meanwhile. */
const STATUS_SECONDS = 5;

/** @type {[string, string][]} */
const SPANS = [['60', 'Last minute'], ['900', 'Last 15 minutes'], ['3600', 'Last hour'], ['86400', 'Last 24 hours'], ['604800', 'Last 7 days']];

/** @param {State} state @param {AbortSignal} signal */
export async function overviewPage({ seconds = '900' }, signal) {
  const live = h('input', { id: 'live', type: 'checkbox', checked: true });
  const [taken, failure, alerts, sources, indexes] = [h('span', { class: 'muted taken' }), ...Array.from({ length: 4 }, () => h('div', { class: 'stack' }))];
  const sections = kept(sources, () => sourceSection(seconds));
  /** @type {Status} */
  let status = await get(['status']);
  const show = () => {
    patch(taken, 'Figures of ', time(status.now));
    patch(alerts, alertsOf(status));
    sections(status.sources.map((source) => source.source)).forEach((section, i) => section.update(status.sources[i], status.now));
    patch(indexes, status.indexes.length > 0 && indexCard(status.indexes));
  };
  const refresh = async () => {
    try {
      status = await get(['status'], {}, STATUS_SECONDS);
      fill(failure);
      show();
    } catch (error) {
      patch(failure, problem(error, refresh), notice('warn', h('strong', {}, 'Out of date'), ' The figures below are of ', time(status.now), '.'));
    }
  };
  const timer = setInterval(() => live.checked && !document.hidden && !document.querySelector('dialog') && refresh(), REFRESH_SECONDS * 1000);
  signal.addEventListener('abort', () => clearInterval(timer));
  document.addEventListener('visibilitychange', () => live.checked && !document.hidden && refresh(), { signal });
  show();
  return [
    h(
      'div',
      { class: 'controls' },
      choice('Span', 'seconds', seconds, SPANS, (chosen) => go('overview', { seconds: chosen })),
      h('label', { class: 'check' }, live, `Refresh every ${REFRESH_SECONDS} s`),
      button('Refresh', refresh, { id: 'refresh' }),
      taken,
    ),
    failure,
    alerts,
    sources,
    indexes,
  ];
}

/**
 * Keeps one part in an element for each name that is given, and none for others.
 * @template {{element: Element}} Part
 * @param {Element} parent @param {(name: string) => Part} make @returns {(names: string[]) => Part[]}
 */
function kept(parent, make) {
  /** @type {Map<string, Part>} */
  let parts = new Map();
  return (names) => {
    if (JSON.stringify(names) !== JSON.stringify([...parts.keys()])) {
      parts = new Map(names.map((name) => [name, parts.get(name) ?? make(name)]));
      fill(parent, [...parts.values()].map((part) => part.element));
    }
    return [...parts.values()];
  };
}

/** @param {Status} status */
function alertsOf({ halted, building, quarantined, kafka_gaps }) {
  const lost = kafka_gaps.map(({ topic, partition, stored_offset, resumed_from, noticed, topic_recreated }) => {
    const what = topic_recreated ? ['was made anew after offset ', value(stored_offset)] : ['from offset ', value(stored_offset), ' up to ', value(resumed_from)];
    return h('li', {}, value(topic), ` partition ${partition} `, what, ', noticed ', time(noticed));
  });
  return [
    halted && notice('bad', h('strong', {}, 'Halted'), ' This pod has stopped consuming. Its log says why.'),
    lost.length > 0 && notice('bad', h('strong', {}, 'Records lost'), ' Kafka no longer had these. Reconcile the source, unless that was done since.', h('ul', {}, lost)),
    building && notice('info', 'Views are being built from history. Until then, the definitions before them answer.'),
    quarantined > 0 && notice('warn', link(address('quarantine'), `${counted(quarantined, 'record')} in the quarantine`)),
  ];
}

/** @param {string | null} watermark @param {string} now */
function aged(watermark, now) {
  return [time(watermark), watermark && h('span', { class: 'muted' }, ` ${between(watermark, now)} old`)];
}

/** @param {string} seconds */
function sourceSection(seconds) {
  const [head, state, tiles] = [h('header', { class: 'source' }), h('div', { class: 'stack' }), h('div', { class: 'tiles' })];
  const cards = kept(tiles, (name) => tableCard(name, seconds));
  /** @param {string} label @param {Run} run */
  const lastRun = (label, run) => h('span', {}, link(address('reconciliation', { run: run.id }), label), ' ', runBadge(run));
  /** @param {SourceStatus} source @param {string} now */
  const update = (source, now) => {
    const polls = source.polling?.tables ?? [];
    const { capture } = source;
    const held = source.stale || Boolean(capture?.problem) || polls.some((poll) => poll.failure ?? poll.hanging_since);
    const runs = [source.reconciliation ? lastRun('Last reconciliation', source.reconciliation) : h('span', { class: 'muted' }, 'Never reconciled'), source.dry_run && lastRun('Last dry run', source.dry_run)];
    patch(head, h('h2', {}, `Source ${source.source} `, source.stale && badge('bad', 'Stale')), h('div', { class: 'inline' }, runs));
    patch(
      state,
      h('div', { class: 'across' }, facts({ Watermark: aged(source.watermark, now), 'Newest commit': source.newest_commit && time(source.newest_commit), Capture: capture?.state, 'WAL retained': capture?.retained_bytes != null && `${Math.round(Number(capture.retained_bytes) / 2 ** 20)} MB`, 'Why not later': !held && source.holding })),
      held && notice('bad', h('strong', {}, 'Its watermark is held'), ' ', source.holding),
      caveats([source]),
    );
    cards(source.tables.map((each) => each.table)).forEach((each, i) => each.update(source.tables[i], polls.find((poll) => poll.table === source.tables[i].table), now));
  };
  return { element: h('section', { class: 'stack' }, head, state, tiles), update };
}

/** What is wrong with this very table. @param {TableStatus} table @param {TablePoll | undefined} poll */
function troubles(table, poll) {
  return [
    table.broken && ['Held because ', table.holding],
    poll?.failure && ['Polling fails since ', time(poll.failing_since), `: ${poll.failure}`],
    poll?.hanging_since && ['Polling hangs since ', time(poll.hanging_since), ', and holds the watermark. Look for a lock on this table.'],
  ].flatMap((each) => (each ? [notice('bad', each)] : []));
}

/** @param {string} name @param {string} seconds */
function tableCard(name, seconds) {
  const [badges, pace, state] = [h('div', { class: 'inline' }), h('span'), h('div', { class: 'stack' })];
  const plot = h('div', { class: 'stack traffic' }, loading());
  const element = card(name, [facts({ Rate: pace }), state, plot], badges);
  element.dataset.table = name;
  let near = false;
  const measure = async () => {
    try {
      /** @type {Traffic} */
      const traffic = await get(['tables', name, 'traffic'], { seconds });
      patch(pace, rate(traffic));
      fill(plot, gaps(traffic));
    } catch (failure) {
      fill(pace, absent('not known'));
      fill(plot, problem(failure, measure));
    }
  };
  /** @param {TableStatus} table @param {TablePoll | undefined} poll @param {string} now */
  const update = (table, poll, now) => {
    const waiting = Object.values(table.quarantined).reduce((sum, each) => sum + each, 0);
    const wrong = troubles(table, poll);
    element.classList.toggle('bad', wrong.length > 0);
    patch(
      badges,
      waiting > 0 && link(address('quarantine', { table: name }), badge('warn', `${count(waiting)} quarantined`)),
      table.caveats.some((caveat) => caveat.code === 'lossy_source') && badge('warn', 'Lossy'),
      badge(table.broken ? 'bad' : 'good', `Contract ${table.contract_version} ${table.broken ? 'broken' : 'intact'}`),
    );
    patch(
      state,
      facts({
        Watermark: aged(table.watermark, now),
        'Last pass': poll && time(poll.last_pass),
        Undeclared: table.undeclared_columns.length > 0 && table.undeclared_columns.join(', '),
      }),
      wrong,
      poll?.warnings.map((warning) => notice('warn', warning)),
    );
    near && measure();
  };
  watchScreen(element, (now) => (near = now) && measure());
  return { element, update };
}

/** @param {number} seconds */
function lagBadge(seconds) {
  return seconds > 0 ? badge('warn', `${duration(seconds * 1e6)} behind`) : badge('good', 'Up to date');
}

/** @param {IndexStatus[]} indexes */
function indexCard(indexes) {
  const rows = indexes.map(({ index, table: name, building, lag_seconds, vectors }) =>
    row([
      link(address('search', { index }), index),
      name,
      building ? badge('info', 'Building') : lagBadge(Number(text(lag_seconds))),
      vectors ? [`${vectors.answering ?? vectors.model}, ${count(vectors.waiting)} waiting`, vectors.problem && notice('bad', vectors.problem)] : absent('none'),
    ]),
  );
  return card('Search indexes', table(['Index', 'Table', 'State', 'Vectors'], rows));
}
