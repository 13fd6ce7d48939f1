// What all plots share: a surface that follows its width, and an axis of time.

import { fill, h, svg } from './dom.js';
import { earliest, instant, latest, SECOND } from './time.js';

/** Room for the labels of values, in pixels. */
export const LEFT = 56;
export const RIGHT = 12;

const DAY = 86_400n * SECOND;
const TICK_WIDTH = 110;
const TICK_LENGTHS = [
  ...[1n, 10n, 100n, 1000n, 10_000n, 100_000n].flatMap((unit) => [unit, 2n * unit, 5n * unit]),
  ...[1n, 2n, 5n, 15n, 30n, 60n, 120n, 300n, 900n, 1800n, 3600n, 7200n, 21_600n, 43_200n].map((each) => each * SECOND),
  ...[1n, 2n, 7n, 14n, 28n, 91n, 182n, 364n, 1820n, 18_200n].map((each) => each * DAY),
];

/** An element that draws itself whenever its width changes. @param {number} height @param {(width: number) => Child} draw */
export function surface(height, draw) {
  const picture = svg('svg', { height, width: '100%', 'aria-hidden': 'true' });
  const element = h('div', { class: 'plot' }, picture);
  const redraw = () => fill(picture, element.clientWidth > LEFT + RIGHT && draw(element.clientWidth));
  new ResizeObserver(redraw).observe(element);
  return { element, redraw };
}

/** Where instants lie on a surface. */
export class TimeScale {
  /** @param {Span} span @param {number} width */
  constructor({ from, to }, width) {
    this.from = from;
    this.length = to > from ? to - from : 1n;
    this.pixels = width - LEFT - RIGHT;
  }

  /** Those outside the span lie on its edges. @param {bigint} at */
  x(at) {
    return LEFT + Math.max(0, Math.min(1, Number(at - this.from) / Number(this.length))) * this.pixels;
  }

  /** A round instant about so far along the span. @param {number} share from 0 to 1 */
  at(share) {
    const exact = this.from + BigInt(Math.round(Math.max(0, Math.min(1, share)) * Number(this.length)));
    const round = exact - (exact % (this.length > 1000n * SECOND ? SECOND : this.length > SECOND ? 1000n : 1n));
    return latest(this.from, earliest(round, this.from + this.length));
  }

  ticks() {
    const most = BigInt(Math.max(2, Math.floor(this.pixels / TICK_WIDTH)));
    const step = TICK_LENGTHS.find((each) => this.length / each <= most) ?? this.length;
    const ticks = [];
    for (let at = this.from + ((step - (this.from % step)) % step); at <= this.from + this.length; at += step) {
      ticks.push({ x: this.x(at), label: label(at, step, ticks.length === 0 && this.pixels > 3.5 * TICK_WIDTH) });
    }
    return ticks;
  }

  /** @param {number} height */
  grid(height) {
    return this.ticks().map(({ x }) => svg('line', { class: 'grid', x1: x, x2: x, y1: 0, y2: height }));
  }

  /** @param {number} y */
  labels(y) {
    return this.ticks().map(({ x, label }) =>
      svg('text', { x, y, 'text-anchor': x + 3 * label.length > LEFT + this.pixels + 2 * RIGHT ? 'end' : 'middle' }, label),
    );
  }
}

/** @param {bigint} at @param {bigint} step @param {boolean} dated */
function label(at, step, dated) {
  const [date, clock] = instant(at).slice(0, -1).split('T');
  if (step >= DAY || (at % DAY === 0n && step >= 3600n * SECOND)) {
    return date;
  }
  const short = step >= 60n * SECOND ? clock.slice(0, 5) : clock;
  return dated && step >= SECOND ? `${date} ${short}` : short;
}

/** A line of the grid with its label. @param {number} y @param {number} width @param {string} label */
export function level(y, width, label) {
  return [
    svg('line', { class: 'grid', x1: LEFT, x2: width - RIGHT, y1: y, y2: y }),
    svg('text', { x: LEFT - 8, y: y + 4, 'text-anchor': 'end' }, label),
  ];
}

/** @param {number} series @param {Child} label */
export function legend(series, label) {
  return h('span', { class: `legend series-${series}` }, label);
}
