// All features of an entity on one axis of time, with the as-of instant across them and the chosen step beside them.
// Every read is held to the batch at which the page was opened, so that its parts cannot disagree.

import { splitKey } from './address.js';
import { get } from './api.js';
import { fill, h, watchScreen } from './dom.js';
import { explanation } from './explanation.js';
import { caveats, loading, problem } from './loading.js';
import { button, card, facts, keyValue, notice, time, value } from './parts.js';
import { LEFT, RIGHT, surface, TimeScale } from './plot.js';
import { earliest, instant, latest, micros, SECOND } from './time.js';
import { stepAfter, Track } from './track.js';
import { read, shownValue } from './values.js';

const STEPS = 100;
const SLIDER_STOPS = 500;

/** While the instant is dragged or a key is held, only where it comes to rest is read. */
const REST_MILLIS = 120;

export class Timeline {
  /** The instant up to which steps are loaded, or null for all. @type {bigint | null} */
  horizon = null;

  /** Counts the reads of values, so that only the last one shows. */
  turn = 0;

  /** Whether the cursor is at the instant that was asked for, which takes an answer. */
  placed = false;

  /** The step whose causes show. @type {Step | undefined} */
  explained;

  /** The instant of the values that show, or null for the latest. @type {string | null} */
  shownInstant = null;

  /** @type {import('./values.js').Reading | null} */
  reading = null;

  /**
   * @param {View} view @param {string} entity @param {import('./context.js').Context} context
   * @param {{moved: () => void, signal: AbortSignal}} page
   */
  constructor(view, entity, context, { moved, signal }) {
    this.view = view;
    this.entity = entity;
    this.context = context;
    this.moved = moved;
    this.signal = signal;
    this.now = micros(context.project.as_of);
    this.cursor = this.now;
    this.isLatest = true;
    /** @type {Span} */
    this.span = { from: this.now - 3600n * SECOND, to: this.now };
    this.tracks = view.features.map((feature) => new Track(feature, this));
    this.chosen = this.tracks.find((track) => track.feature.feature === context.values.feature) ?? this.tracks.find((track) => track.isPlotted()) ?? this.tracks[0];
    this.axis = surface(22, (width) => new TimeScale(this.span, width).labels(15));
    this.slider = h('input', { id: 'instant', type: 'range', max: SLIDER_STOPS, 'aria-label': 'As-of instant', input: () => this.slide() });
    this.earlier = button('Earlier', () => this.moveTo(this.span.from - 1n), { hidden: true });
    this.later = button('Later', () => this.moveLater(), { hidden: true });
    this.title = h('span');
    this.permanent = h('a', { title: 'Shows these same values, whatever arrives later' }, 'Permanent link');
    this.notes = h('div', { class: 'stack' }, loading());
    this.foot = h('div', { class: 'across' });
    this.detail = h('div', { class: 'stack' }, loading());
    const ruler = h(
      'div',
      { class: 'track ruler' },
      h('div', { class: 'inline' }, this.earlier, this.later, button('Latest', () => this.move(undefined))),
      h('div', {}, this.slider, this.axis.element),
    );
    const key = context.held && h('p', { class: 'muted' }, h('span', { class: 'missed-key' }), 'A step with a change that the receipt did not know');
    this.plots = card(this.title, [this.notes, key, h('div', {}, ruler, this.tracks.map((track) => track.element)), this.foot], this.permanent);
    const stepping = h('div', { class: 'inline' }, button('Previous', () => this.jump(this.chosen.previous(), this.chosen)), button('Next', () => this.advance(this.chosen)));
    this.element = h('div', { class: 'timeline' }, this.plots, h('aside', { id: 'step' }, card('Step', this.detail, stepping)));
    for (const track of this.tracks) {
      watchScreen(track.element, (near) => near && this.want(track));
    }
    this.want(this.chosen);
  }

  /** @param {Track} track */
  want(track) {
    if (!track.wanted && track.isPlotted()) {
      track.wanted = true;
      this.placed && this.load(track);
    }
  }

  /** @param {Track} track @param {bigint | null} asOf null for the latest @returns {Promise<Lineage>} */
  lineage(track, asOf) {
    const path = ['features', this.view.view, splitKey(this.entity), track.feature.feature, 'lineage'];
    return get(path, { ...this.context.when(asOf === null ? null : instant(asOf)), ...this.context.sent(this.view), limit: STEPS });
  }

  /** @param {Track} track */
  async load(track) {
    const { horizon } = this;
    track.expect();
    track === this.chosen && this.explain(true);
    try {
      const lineage = await this.lineage(track, horizon);
      horizon === this.horizon && track.take(lineage);
    } catch (failure) {
      horizon === this.horizon && track.fail(failure, () => this.load(track));
    }
    if (horizon === this.horizon && !this.signal.aborted) {
      this.settle(false);
      track === this.chosen && this.explain(true);
    }
  }

  /** @param {bigint | null} horizon */
  reload(horizon) {
    this.horizon = horizon;
    for (const track of this.tracks.filter((each) => each.wanted)) {
      this.load(track);
    }
  }

  /** Sees to it that the steps around the cursor are loaded, and draws them. @param {boolean} keepSpan if it holds the cursor */
  settle(keepSpan) {
    const lineages = this.tracks.flatMap((track) => track.lineage ?? []);
    // Before this instant, some feature's steps are not loaded.
    const cuts = lineages.flatMap(({ earlier }) => (earlier === null ? [] : [micros(earlier)]));
    const cut = cuts.length === 0 ? null : cuts.reduce(latest);
    if (this.isLatest ? this.horizon !== null : this.cursor > (this.horizon ?? this.now) || (cut !== null && this.cursor < cut)) {
      this.reload(this.isLatest ? null : this.cursor);
    } else if (!keepSpan || this.cursor < this.span.from || (this.cursor > this.span.to && !this.isLatest)) {
      this.span = this.spanOf(lineages.flatMap(({ timeline }) => timeline.map((step) => micros(step.at))), cut);
      this.earlier.hidden = cut === null;
      this.later.hidden = this.horizon === null || this.horizon >= this.now;
    }
    const share = (new TimeScale(this.span, LEFT + RIGHT + 1).x(this.isLatest ? this.span.to : this.cursor) - LEFT) * SLIDER_STOPS;
    this.slider.value = String(Math.round(share));
    this.slider.ariaValueText = this.isLatest ? 'latest' : instant(this.cursor);
    this.axis.redraw();
    this.tracks.forEach((track) => track.draw());
  }

  /** A long quiet time after the last step is left out. @param {bigint[]} steps @param {bigint | null} cut @returns {Span} */
  spanOf(steps, cut) {
    const instants = this.isLatest && steps.length > 0 ? steps : [...steps, earliest(this.cursor, this.horizon ?? this.now)];
    const [first, last] = [cut ?? instants.reduce(earliest), instants.reduce(latest)];
    const margin = last > first ? (last - first) / 25n + 1n : 60n * SECOND;
    return { from: cut ?? first - margin, to: latest(last, earliest(last + margin, this.horizon ?? this.now)) };
  }

  slide() {
    this.moveTo(new TimeScale(this.span, 0).at(this.slider.valueAsNumber / SLIDER_STOPS));
  }

  moveLater() {
    const at = this.span.to + (this.span.to - this.span.from) / 2n;
    at < this.now ? this.moveTo(at) : this.move(undefined);
  }

  /** @param {bigint | undefined} at @param {Track} track */
  jump(at, track) {
    at === undefined ? this.choose(track) : this.moveTo(at, track);
  }

  /**
   * Moves to a feature's next step. Lineage pages only backwards, so beyond the horizon this searches for a page that
   * has a later step and reaches back to the cursor.
   * @param {Track} track
   */
  async advance(track) {
    const { cursor, turn, horizon } = this;
    const loaded = track.lineage && stepAfter(track.lineage, cursor);
    if (loaded !== undefined || horizon === null) {
      return this.jump(loaded ?? undefined, track);
    }
    let low = horizon;
    /** @type {bigint | null} */
    let high = null;
    while (low < this.now) {
      /** @type {bigint} */
      const probe = high === null ? earliest(this.now, low + (horizon - this.span.from) / 2n + 8n * (low - horizon) + 1n) : (low + high) / 2n;
      const lineage = await this.lineage(track, probe).catch((failure) => {
        track.fail(failure, () => this.load(track));
        this.explain(true);
      });
      if (!lineage || turn !== this.turn) {
        return;
      }
      const next = stepAfter(lineage, cursor);
      if (next === undefined) {
        low = probe;
      } else if (lineage.earlier !== null && micros(lineage.earlier) > cursor) {
        high = probe;
      } else {
        this.reload(probe);
        return this.moveTo(next, track);
      }
    }
  }

  /** @param {Track} track */
  choose(track) {
    this.chosen = track;
    this.context.change({ feature: track.feature.feature });
    this.want(track);
    if (this.placed) {
      this.settle(true);
      this.explain(true);
      this.pin();
    }
  }

  /** @param {bigint} at @param {Track} [track] */
  moveTo(at, track = this.chosen) {
    this.chosen = track;
    this.place(at, false);
    this.move(instant(at));
  }

  /** @param {string | undefined} asOf */
  move(asOf) {
    const turn = this.beginRead();
    setTimeout(() => {
      if (turn === this.turn && !this.signal.aborted) {
        this.context.change({ as_of: asOf ?? this.context.latest(), feature: this.chosen.feature.feature });
        this.moved();
        this.read(asOf, turn);
      }
    }, REST_MILLIS);
  }

  beginRead() {
    this.element.ariaBusy = 'true';
    return ++this.turn;
  }

  /** @param {bigint} at @param {boolean} isLatest */
  place(at, isLatest) {
    this.cursor = at;
    this.isLatest = isLatest;
    if (!this.placed) {
      this.placed = true;
      this.reload(!isLatest && at > this.now ? at : null);
    }
    this.settle(true);
  }

  /**
   * Shows the values at an instant.
   * @param {string | undefined} asOf as the routes take it
   * @param {number} turn that of the move which led here, since a new one would end a search for the next step
   */
  async read(asOf, turn = this.beginRead()) {
    const { view, entity, context } = this;
    const when = context.when(asOf);
    const isLatest = !('as_of' in when);
    const result = await read(view, entity, context, when).then((reading) => ({ reading, failure: null }), (failure) => ({ reading: null, failure }));
    if (turn !== this.turn || this.signal.aborted) {
      return;
    }
    const { reading, failure } = result;
    this.reading = reading;
    this.element.ariaBusy = null;
    this.element.classList.toggle('unplaced', !reading && !this.placed);
    this.tracks.forEach((track) => fill(track.value, shownValue(track.feature, reading, context)));
    fill(this.title, `${view.view} `, keyValue(reading?.entity ?? entity), reading && [h('span', { class: 'muted' }, isLatest ? ' latest, at ' : ' as of '), time(reading.as_of)]);
    fill(
      this.notes,
      failure ? problem(failure, () => this.read(asOf)) : !reading && notice('info', 'Enter its request values above.'),
      reading && [caveats([reading]), [...reading.failures.values()].map((message) => notice('bad', message))],
    );
    this.permanent.hidden = this.foot.hidden = !reading;
    if (reading) {
      this.shownInstant = isLatest ? null : reading.as_of;
      // The latest values include commits from a clock that runs ahead.
      this.place(isLatest ? this.now + 10n ** 18n : micros(reading.as_of), isLatest);
      this.pin();
      const known = [`batch ${context.project.batch}, stored `, time(context.project.stored_time)];
      fill(this.foot, facts({ Watermark: time(reading.watermark), Known: known, Receipt: value(reading.receipt) }));
    }
    this.explain(false);
  }

  pin() {
    this.permanent.href = this.context.pinned(this.shownInstant).address('entity', { view: this.view.view, entity: this.entity, feature: this.chosen.feature.feature });
  }

  /** @param {boolean} anew even if the step is the same */
  explain(anew) {
    const step = this.chosen.step();
    if (anew || !step || step !== this.explained) {
      this.explained = step;
      fill(this.detail, explanation(this, this.chosen));
    }
  }
}
