// A table's rate, and the gaps between its changes' three times.

import { h, svg } from './dom.js';
import { absent, counted, empty, row, table } from './parts.js';
import { legend, level, LEFT, surface, TimeScale } from './plot.js';
import { between, duration, micros } from './time.js';

/** @type {[GapName, string][]} */
const GAPS = [
  ['event_to_ingestion', 'Event → ingestion'],
  ['ingestion_to_stored', 'Ingestion → stored'],
  ['event_to_stored', 'Event → stored'],
];

/** The levels of the logarithmic axis, in microseconds. */
const LEVELS = [1e3, 1e4, 1e5, 1e6, 1e7, 60e6, 600e6, 3600e6, 86_400e6, 864_000e6, 8_640_000e6, 864_000_000e6];
const [TOP, BOTTOM, BARS, HEIGHT] = [8, 100, 132, 152];

/** @param {Traffic} traffic */
export function rate({ changes, start, end, estimated }) {
  const perSecond = changes / (Number(micros(end) - micros(start)) / 1e6);
  const [number, unit] =
    perSecond >= 1 || changes === 0 ? [perSecond, 's'] : perSecond >= 1 / 60 ? [perSecond * 60, 'min'] : [perSecond * 3600, 'h'];
  return [
    h('strong', {}, `${estimated ? '≈ ' : ''}${number.toLocaleString('en-US', { maximumSignificantDigits: 3 })} / ${unit}`),
    h('span', { class: 'muted' }, ` · ${counted(changes, 'change')} in ${between(start, end)}`),
  ];
}

/** @param {Traffic} traffic */
export function gaps(traffic) {
  if (traffic.buckets.length === 0) {
    return empty('No changes in this span');
  }
  const newest = traffic.buckets.findLast((bucket) => bucket.event_to_stored !== null);
  /** @param {GapName} name */
  const longest = (name) => Math.max(...traffic.buckets.map((bucket) => Number(bucket[name]?.max_us ?? -Infinity)));
  return [
    surface(HEIGHT, (width) => draw(traffic, width)).element,
    newest
      ? table(
          ['Gap', 'Newest median', 'Longest'],
          GAPS.map(([name, label], i) => row([legend(i, label), duration(newest[name]?.median_us ?? 0), duration(longest(name))])),
        )
      : absent('Only changes from the log have gaps, and these were observed.'),
  ];
}

/** @param {Traffic} traffic @param {number} width */
function draw({ start, end, buckets }, width) {
  const scale = new TimeScale({ from: micros(start), to: micros(end) }, width);
  const medians = buckets.flatMap((bucket) => GAPS.flatMap(([name]) => bucket[name]?.median_us ?? []));
  const low = LEVELS.findLast((each) => medians.every((median) => each <= median) && each < 1e12) ?? LEVELS[0];
  const high = LEVELS.find((each) => each > low && medians.every((median) => median <= each)) ?? Math.max(...medians);
  /** Clocks of different computers can make a gap negative. @param {number} gap */
  const y = (gap) => BOTTOM - (Math.log(Math.max(gap, low) / low) / Math.log(high / low)) * (BOTTOM - TOP);
  const levels = LEVELS.filter((each) => medians.length > 0 && each >= low && each <= high);
  const most = Math.max(...buckets.map((bucket) => bucket.changes));
  const placed = buckets.map((bucket) => ({ bucket, left: scale.x(micros(bucket.start)), right: scale.x(micros(bucket.end)) }));
  return [
    levels.map((each, i) => (levels.length <= 6 || i % 2 === 0) && level(y(each), width, duration(each))),
    level(BARS, width, ''),
    svg('text', { x: LEFT - 8, y: BARS - 4, 'text-anchor': 'end' }, 'changes'),
    scale.labels(HEIGHT - 4),
    GAPS.map(([name], series) => {
      const points = placed.flatMap(({ bucket, left, right }) => {
        const gap = bucket[name];
        return gap ? [`${(left + right) / 2},${y(gap.median_us)}`] : [];
      });
      return svg(
        'g',
        { class: `series-${series} ${name}` },
        svg('polyline', { class: 'line thin', points: points.join(' ') }),
        svg('path', { class: 'points', d: points.map((point) => `M${point}h0`).join('') }),
      );
    }).reverse(),
    placed.map(({ bucket, left, right }) => {
      const height = Math.max(1, (20 * bucket.changes) / most);
      return [
        svg('rect', { class: 'bar', x: left, width: Math.max(1, right - left - 1), y: BARS - height, height }),
        svg('rect', { class: 'hover', x: left, width: right - left, y: 0, height: BARS }, svg('title', {}, describe(bucket))),
      ];
    }),
  ];
}

/** @param {Bucket} bucket */
function describe(bucket) {
  const lines = GAPS.flatMap(([name, label]) => {
    const gap = bucket[name];
    return gap ? [`${label}: median ${duration(gap.median_us)}, longest ${duration(gap.max_us)}`] : [];
  });
  return [`${counted(bucket.changes, 'change')} up to ${bucket.end}`, ...lines].join('\n');
}
