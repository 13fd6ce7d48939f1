// Why the chosen feature has its value: the step that gave it, or the inputs of a derived one, and its definition.

import { causeList, unmatchedList } from './changes.js';
import { EXCLUDE, REQUEST } from './context.js';
import { h } from './dom.js';
import { answered, caveats, loading, problem } from './loading.js';
import { absent, counted, disclosure, empty, featureValue, link, row, table, time, transition } from './parts.js';
import { definition, missingValues } from './values.js';

/** @typedef {import('./timeline.js').Timeline} Timeline */
/** @typedef {import('./track.js').Track} Track */

/** @param {Timeline} timeline @param {Track} track */
export function explanation(timeline, track) {
  const { feature } = track;
  const step = track.step();
  return [
    h('div', { 'aria-live': 'polite' }, h('h3', {}, feature.feature), step && [h('div', { class: 'figure' }, transition(step.old_value, step.new_value)), time(step.at)]),
    track.isPlotted() ? causes(timeline, track) : inputs(timeline, track),
    disclosure('Definition', () => definition(feature), true),
  ];
}

/** @param {Timeline} timeline @param {Track} track */
function causes(timeline, track) {
  const { lineage, failure, feature } = track;
  if (!lineage) {
    return failure ? problem(failure, () => timeline.load(track)) : loading();
  }
  const step = track.step();
  // Those of the values stand above the plots.
  const own = lineage.caveats.filter(({ code }) => !timeline.reading?.caveats.some((each) => each.code === code));
  return [
    caveats([{ caveats: own }], 'For the steps of this plot: '),
    Object.keys(feature.definition).some((key) => key.startsWith('lookups.')) &&
      answered(() => timeline.lineage(track, timeline.isLatest ? null : timeline.cursor), (now) => unmatchedList(now, timeline.context)),
    step ? causeList(step, timeline.context, true) : empty(`${feature.feature} has no step up to this instant`, 'Click a step in a plot, or use the arrow keys there.'),
  ];
}

/** Each link leads to the very value that stands beside it. @param {Timeline} timeline @param {Track} track */
function inputs(timeline, track) {
  const missing = missingValues(track.feature, timeline.context);
  if (missing.length > 0) {
    return empty(`Enter ${missing.join(', ')} above`);
  }
  const pinned = timeline.context.pinned(timeline.shownInstant);
  /** @param {Input} input */
  const inputRow = ({ name, view, entity, feature, value, request = {}, exclude = {} }) => {
    const sent = [...Object.entries(request).map(([key, each]) => [REQUEST + key, each]), ...Object.entries(exclude).map(([key, each]) => [EXCLUDE + key, each])];
    return row([entity ? link(pinned.with(Object.fromEntries(sent)).address('entity', { view, entity, feature }), name) : name, featureValue(value)]);
  };
  return answered(
    () => timeline.lineage(track, timeline.isLatest ? null : timeline.cursor),
    (lineage) => [table(['Input', 'Value'], lineage.inputs?.map(inputRow)), lineage.periods && periods(lineage.periods, lineage.earlier !== null)],
  );
}

/** Newest first. @param {Period[]} all @param {boolean} hasEarlier */
function periods(all, hasEarlier) {
  const rows = all.map(({ from, until, value, samples }) => row([time(from), time(until), value !== null && featureValue(value), samples !== undefined && counted(samples, 'sample')]));
  return all.length === 0 ? empty('No period counts') : [table(['From', 'Until', 'Value', ''], rows.reverse()), hasEarlier && absent('and earlier ones')];
}
