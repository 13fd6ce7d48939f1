// A tumbling feature's closed windows, with their revisions, and the late changes of all entities.

import { splitKey } from './address.js';
import { get } from './api.js';
import { causeList, headline } from './changes.js';
import { h } from './dom.js';
import { choice, entityFields, entityOf, form, submit, valuesOf } from './forms.js';
import { paged } from './loading.js';
import { badge, card, counted, empty, featureValue, keyValue, link, openingRow, row, table, time } from './parts.js';
import { inZone } from './time.js';

const ENTRY_HEADINGS = ['Revision', 'Value', 'Stored time', 'Cause'];

/** @typedef {import('./context.js').Context} Context */
/** @typedef {{view: string, feature: string, columns: string[]}} Series */

/** @param {State} state @param {Context} context */
export function windowsPage(state, context) {
  const all = context.project.views.flatMap(({ view, entity, features }) =>
    features.filter((each) => each.lists_windows).map(({ feature }) => ({ view, feature, columns: entity })),
  );
  if (all.length === 0) {
    return empty('No feature has windows to list', 'That takes a tumbling window, such as tumbling: 1d.');
  }
  const series = all.find(({ view, feature }) => view === state.view && feature === state.feature) ?? all[0];
  const { entity } = state;
  /** @param {State} values */
  const show = (values) => {
    const { view, feature, columns } = all[Number(values.series)];
    context.go('windows', { view, feature, entity: columns.join() === series.columns.join() ? entityOf(values) : null });
  };
  /** @type {HTMLFormElement} */
  const controls = form(
    show,
    choice('Feature', 'series', String(all.indexOf(series)), all.map((each, i) => [String(i), `${each.view}: ${each.feature}`]), () => show(valuesOf(controls))),
    entityFields(series.columns, entity, false),
    submit('Show'),
  );
  if (state.feature && (state.view !== series.view || state.feature !== series.feature)) {
    return [controls, empty(`No windows are listed for '${state.view}: ${state.feature}'`)];
  }
  return [
    controls,
    entity ? card(['Closed windows of ', keyValue(entity)], windows(series, entity, context)) : h('p', { class: 'muted' }, 'Enter an entity to see its closed windows.'),
    card('Late changes of all entities', lateChanges(series, context)),
  ];
}

/** A window's start or end, on its own calendar. @param {string} instant @param {string} view @param {string} feature @param {Context} context */
export function windowStart(instant, view, feature, { project }) {
  const zone = project.views.find((each) => each.view === view)?.features.find((each) => each.feature === feature)?.zone ?? 'Z';
  return h('time', { datetime: instant, title: `${instant}, shown in ${zone}` }, inZone(instant, zone));
}

/** @param {Series} series @param {string} entity @param {Context} context */
function windows({ view, feature }, entity, context) {
  /** @param {{windows: ClosedWindow[], next: string | null}} answer */
  const rowsOf = (answer) =>
    answer.windows.map((window) => {
      const late = window.late_changes.length;
      const summary = late === 0 ? 'Revision 1' : [`Revision ${window.revision} `, badge('warn', counted(late, 'late change'))];
      const body = () => table(ENTRY_HEADINGS, [window.revisions[0], ...window.late_changes].map((entry) => entryRow([], entry, context)));
      const edges = [window.start, window.end].map((each) => windowStart(each, view, feature, context));
      return openingRow([...edges, entryValue(window.revisions[window.revisions.length - 1])], summary, body);
    });
  return paged(
    ['Start', 'End', 'Value', 'Revisions'],
    (after) => get(['features', view, splitKey(entity), feature, 'windows'], { ...context.when(), after }),
    rowsOf,
    empty('No closed windows', 'A window is listed once it has held a row and the watermark has passed its end and grace.'),
  );
}

/** @param {Series} series @param {Context} context */
function lateChanges({ view, feature }, context) {
  /** @param {{late_changes: LateChange[], next: string | null}} answer */
  const rowsOf = (answer) =>
    answer.late_changes.map((late) => {
      const entity = link(context.address('windows', { view, feature, entity: late.entity }), keyValue(late.entity));
      return entryRow([entity, windowStart(late.start, view, feature, context)], late, context);
    });
  return paged(['Entity', 'Window from', ...ENTRY_HEADINGS], (after) => get(['late-changes', view, feature], { ...context.when(), after }), rowsOf, empty('No change has come late'));
}

/** @param {Child[]} first cells @param {WindowEntry} entry @param {Context} context */
function entryRow(first, entry, context) {
  const cells = [...first, entry.revision ?? badge('plain', 'Frozen'), entryValue(entry), time(entry.stored_time)];
  const summary = entry.cause_count === 1 && entry.causes.length === 1 ? headline(entry.causes[0], context) : counted(entry.cause_count, 'change');
  return entry.revision === 1 ? row([...cells, 'The window closed']) : openingRow(cells, summary, () => causeList(entry, context, true));
}

/** @param {WindowEntry} entry */
export function entryValue(entry) {
  if (entry.failure) {
    return [badge('bad', 'Failed'), ' ', entry.failure];
  }
  return entry.revision === null ? [featureValue(entry.value_if_revised), h('span', { class: 'muted' }, ' if revised')] : featureValue(entry.value);
}
