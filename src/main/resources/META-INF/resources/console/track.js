// One feature's line of the timeline: its name, its value at the as-of instant, and its plot.

import { fill, h } from './dom.js';
import { loading, problem } from './loading.js';
import { absent, button, counted, text } from './parts.js';
import { legend } from './plot.js';
import { groupsOf, stepPlot } from './steps.js';
import { micros } from './time.js';

/** @typedef {import('./timeline.js').Timeline} Timeline */

/** The instant of the first step after another. @param {Lineage} lineage @param {bigint} at */
export function stepAfter(lineage, at) {
  return lineage.timeline.map((step) => micros(step.at)).find((each) => each > at);
}

export class Track {
  /** @type {Lineage | null} */
  lineage = null;

  /** Why the last request for its steps failed. @type {unknown} */
  failure = null;

  /** Whether it has been near the screen. A view can have hundreds of features, and a lineage is costly. */
  wanted = false;

  /** @param {Feature} feature @param {Timeline} timeline */
  constructor(feature, timeline) {
    this.feature = feature;
    this.timeline = timeline;
    this.value = h('div', { class: 'figure' });
    this.name = button(feature.feature, () => timeline.choose(this), { class: 'name' });
    this.plot = stepPlot(feature, () => this.scene(), (at) => timeline.moveTo(at, this));
    this.slider = h(
      'div',
      { role: 'slider', tabindex: 0, 'aria-label': `Steps of ${feature.feature}`, 'aria-valuemin': 0, keydown: this.press.bind(this) },
      this.plot.element,
    );
    this.body = h('div', { class: 'body' }, this.isPlotted() ? loading() : absent('It is worked out for each request, and has no steps of its own.'));
    this.key = h('div', { class: 'key' });
    const kind = [feature.aggregate !== 'row' && feature.aggregate.replace('_', ' '), feature.grouped && 'by group', feature.window, feature.over !== 'rows' && `over ${feature.over}`];
    const label = h('div', { class: 'label' }, this.name, this.value, h('div', { class: 'muted' }, kind.filter(Boolean).join(' · ')));
    this.element = h('div', { class: 'track', 'data-feature': feature.feature }, label, h('div', {}, this.body, this.key));
  }

  isPlotted() {
    return this.feature.aggregate !== 'derived' && this.feature.over !== 'timeline';
  }

  /** A plot that shows stays, since it may have the focus. */
  expect() {
    this.lineage = this.failure = null;
    if (!this.slider.isConnected) {
      fill(this.body, loading());
    }
  }

  /** @param {Lineage} lineage */
  take(lineage) {
    this.lineage = lineage;
    if (!this.slider.isConnected) {
      fill(this.body, this.slider);
    }
    const { drawn, omitted } = groupsOf(this.feature, lineage);
    fill(this.key, drawn.map((group, i) => legend(i, h('bdi', {}, group))), omitted > 0 && absent(`${counted(omitted, 'further group')} not drawn`));
  }

  /** @param {unknown} failure @param {() => void} retry */
  fail(failure, retry) {
    this.lineage = null;
    this.failure = failure;
    fill(this.body, problem(failure, retry));
    fill(this.key);
  }

  /** The step that gave the value at the as-of instant. */
  step() {
    return this.lineage?.timeline.findLast((step) => micros(step.at) <= this.timeline.cursor);
  }

  /** @returns {import('./steps.js').Scene | null} */
  scene() {
    const { span, cursor, context, chosen } = this.timeline;
    return this.lineage && { lineage: this.lineage, span, cursor, context, chosen: chosen === this ? this.step() : undefined };
  }

  draw() {
    const steps = this.lineage?.timeline ?? [];
    const step = this.step();
    this.element.classList.toggle('chosen', this.timeline.chosen === this);
    this.name.ariaPressed = String(this.timeline.chosen === this);
    this.slider.ariaValueMax = String(steps.length);
    this.slider.ariaValueNow = String(step ? steps.indexOf(step) + 1 : 0);
    this.slider.ariaValueText = step ? `${text(step.new_value)} since ${step.at}` : 'before its first step';
    this.plot.redraw();
  }

  /** The instant of the step before the cursor. Beyond those that are loaded, the microsecond before them. */
  previous() {
    const { cursor } = this.timeline;
    const step = this.lineage?.timeline.findLast((each) => micros(each.at) < cursor);
    return step ? micros(step.at) : this.lineage?.earlier ? cursor - 1n : undefined;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const instants = this.lineage?.timeline.map((step) => micros(step.at)) ?? [];
    const targets = new Map([['ArrowLeft', this.previous()], ['Home', instants.at(0)], ['End', instants.at(-1)]]);
    if ((targets.has(event.key) || event.key === 'ArrowRight') && !event.altKey && !event.metaKey) {
      event.preventDefault();
      targets.has(event.key) ? this.timeline.jump(targets.get(event.key), this) : this.timeline.advance(this);
    }
  }
}
