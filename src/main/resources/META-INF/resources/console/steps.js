// One feature's steps over time: lines for numbers, with one for each group, and bands for all else.

import { svg } from './dom.js';
import { isObject, text } from './parts.js';
import { LEFT, level, RIGHT, surface, TimeScale } from './plot.js';
import { micros } from './time.js';

const [TOP, BOTTOM, HEIGHT] = [14, 78, 92];
const MOST_GROUPS = 6;
const CLICK_PIXELS = 8;
const CHARACTER_PIXELS = 7;
const NUMBERS = ['integer', 'decimal', 'float'];

/**
 * @typedef {object} Scene
 * @property {Lineage} lineage
 * @property {Span} span
 * @property {bigint} cursor the as-of instant
 * @property {Step | undefined} chosen
 * @property {import('./context.js').Context} context
 */

/** A value from an instant on. @typedef {{at: bigint, value: Value, step?: Step}} Stretch */

/** The groups that get a line. @param {Feature} feature @param {Lineage} lineage */
export function groupsOf(feature, lineage) {
  const values = [lineage.value, ...lineage.timeline.map((step) => step.old_value)];
  const names = NUMBERS.includes(feature.type) ? values.flatMap((each) => (isObject(each) ? Object.keys(each) : [])) : [];
  const all = [...new Set(names)].sort();
  return { drawn: all.slice(0, MOST_GROUPS), omitted: Math.max(0, all.length - MOST_GROUPS) };
}

/**
 * @param {Feature} feature
 * @param {() => Scene | null} scene
 * @param {(at: bigint) => void} move gets a step's instant for a click near one
 */
export function stepPlot(feature, scene, move) {
  const plot = surface(HEIGHT, (width) => {
    const now = scene();
    return now && draw(feature, now, width);
  });
  plot.element.addEventListener('click', (event) => {
    const now = scene();
    if (now) {
      const box = plot.element.getBoundingClientRect();
      const scale = new TimeScale(now.span, box.width);
      const x = event.clientX - box.left;
      const near = stretches(now)
        .filter(({ step, at }) => step && Math.abs(scale.x(at) - x) <= CLICK_PIXELS)
        .sort((a, b) => Math.abs(scale.x(a.at) - x) - Math.abs(scale.x(b.at) - x));
      move(near[0]?.at ?? scale.at((x - LEFT) / scale.pixels));
    }
  });
  return plot;
}

/** @param {Scene} scene @returns {Stretch[]} */
function stretches({ lineage, span }) {
  const steps = lineage.timeline.map((step) => ({ at: micros(step.at), value: step.new_value, step }));
  const shown = steps.filter(({ at }) => at >= span.from);
  return [{ at: span.from, value: shown.length > 0 ? shown[0].step.old_value : lineage.value }, ...shown];
}

/** @param {Feature} feature @param {Scene} scene @param {number} width */
function draw(feature, scene, width) {
  const scale = new TimeScale(scene.span, width);
  const all = stretches(scene);
  const { shapes, y } = NUMBERS.includes(feature.type) ? lines(all, groupsOf(feature, scene.lineage).drawn, scale, width) : bands(all, scale, width);
  const cursor = scale.x(scene.cursor);
  const dots = all.flatMap((stretch) => (stretch.step ? [{ ...stretch, step: stretch.step }] : []));
  return [
    scale.grid(HEIGHT),
    shapes,
    svg('rect', { class: 'future', x: cursor, width: width - RIGHT - cursor, y: 0, height: HEIGHT }),
    svg('line', { class: 'cursor', x1: cursor, x2: cursor, y1: 0, y2: HEIGHT }),
    dots
      .sort((a, b) => Number(a.step === scene.chosen) - Number(b.step === scene.chosen))
      .map(({ at, step }) => {
        const unseen = step.causes.some((cause) => scene.context.isMissed(cause));
        const kind = `step${step === scene.chosen ? ' chosen' : ''}${unseen ? ' unseen' : ''}`;
        const r = step === scene.chosen ? 5.5 : unseen ? 4.5 : dots.length > 40 ? 2 : 3;
        const title = `${step.at}\n${text(step.old_value)} → ${text(step.new_value)}`;
        return svg('circle', { class: kind, cx: scale.x(at), cy: y(step), r }, svg('title', {}, title));
      }),
  ];
}

/** Only a position on the screen passes through a double. @param {Value | undefined} value */
function magnitude(value) {
  const number = value == null ? NaN : Number(text(value));
  return Number.isFinite(number) ? number : NaN;
}

/** @param {Stretch[]} all @param {string[]} groups @param {TimeScale} scale @param {number} width */
function lines(all, groups, scale, width) {
  /** @type {((value: Value) => number)[]} */
  const series = groups.length === 0 ? [magnitude] : groups.map((group) => (value) => magnitude(isObject(value) ? value[group] : null));
  const numbers = series.flatMap((of) => all.map(({ value }) => of(value))).filter((each) => !Number.isNaN(each));
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  /** @param {number} number */
  const height = (number) => (high > low ? BOTTOM - ((number - low) / (high - low)) * (BOTTOM - TOP) : (TOP + BOTTOM) / 2);
  const paths = series.map((of, i) => {
    const commands = all.map(({ at, value }, n) => {
      const joined = n > 0 && !Number.isNaN(of(all[n - 1].value));
      const end = n + 1 < all.length ? scale.x(all[n + 1].at) : width - RIGHT;
      return Number.isNaN(of(value)) ? '' : `${joined ? 'L' : 'M'}${scale.x(at)},${height(of(value))}H${end}`;
    });
    return svg('path', { class: `line series-${i}`, d: commands.join('') });
  });
  const levels = numbers.length === 0 ? [] : [...new Set([low, high])];
  return {
    shapes: [levels.map((each) => level(height(each), width, each.toLocaleString('en-US', { notation: 'compact', maximumSignificantDigits: 3 }))), paths],
    /** On the first line that it moves. @param {Step} step */
    y: (step) => {
      const moved = series.find((of) => !Object.is(of(step.old_value), of(step.new_value))) ?? series[0];
      const number = [moved(step.new_value), moved(step.old_value)].find((each) => !Number.isNaN(each));
      return number === undefined ? BOTTOM : height(number);
    },
  };
}

/** @param {Stretch[]} all @param {TimeScale} scale @param {number} width */
function bands(all, scale, width) {
  const kinds = [...new Set(all.filter(({ value }) => value !== null).map(({ value }) => text(value)))];
  const shapes = all.map(({ at, value }, n) => {
    const x = scale.x(at);
    const room = (n + 1 < all.length ? scale.x(all[n + 1].at) : width - RIGHT) - x;
    const letters = [...text(value)];
    const fit = Math.floor((room - 14) / CHARACTER_PIXELS);
    const label = letters.length <= fit ? letters.join('') : fit > 2 ? `${letters.slice(0, fit - 1).join('')}…` : '';
    const kind = value === null ? 'none' : `series-${kinds.indexOf(text(value)) % MOST_GROUPS}`;
    return [
      svg('rect', { class: `band ${kind}`, x, width: room, y: 30, height: 32 }),
      svg('text', { class: value === null ? 'none' : 'band-label', x: x + 10, y: 50 }, label),
    ];
  });
  return { shapes, y: () => 46 };
}
