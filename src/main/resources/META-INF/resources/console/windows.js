// A tumbling feature's closed windows, with their revisions, and the late changes of all entities.

import { address, go, splitKey } from './address.js';
import { get } from './api.js';
import { causeList, standpoint } from './changes.js';
import { h } from './dom.js';
import { choice, entityFields, entityOf, form, submit } from './forms.js';
import { badge, card, caveats, counted, disclosure, empty, featureValue, link, paged, row, table, time, value } from './parts.js';

/** @typedef {import('./changes.js').Standpoint} Standpoint */
/** @typedef {{view: string, feature: string, columns: string[]}} Series */

/** @param {State} state */
export async function windowsPage(state) {
  const at = await standpoint(state);
  const all = at.project.views.flatMap(({ view, entity, features }) =>
    features.filter((each) => each.lists_windows).map(({ feature }) => ({ view, feature, columns: entity })),
  );
  if (all.length === 0) {
    return empty('No feature has windows to list', 'That takes a tumbling window, such as tumbling: 1d, and no lookup.');
  }
  const series = all.find(({ view, feature }) => view === state.view && feature === state.feature) ?? all[0];
  const { view, feature, columns } = series;
  const { entity, known_at } = state;
  /** @param {string} index */
  const change = (index) => {
    const next = all[Number(index)];
    go('windows', { view: next.view, feature: next.feature, entity: next.columns.join() === columns.join() ? entity : null, known_at });
  };
  const controls = form(
    (values) => go('windows', { view, feature, entity: entityOf(values), known_at }),
    choice('Feature', 'series', String(all.indexOf(series)), all.map((each, i) => [String(i), `${each.view}: ${each.feature}`]), change),
    entityFields(columns, entity, false),
    submit('Show'),
  );
  if (state.feature && (state.view !== view || state.feature !== feature)) {
    return [controls, empty(`No windows are listed for '${state.view}: ${state.feature}'`)];
  }
  return [
    controls,
    entity ? card(['Closed windows of ', value(entity)], windows(series, entity, at)) : h('p', { class: 'muted' }, 'Enter an entity to see its closed windows.'),
    card('Late changes of all entities', lateChanges(series, at)),
  ];
}

/** @param {Series} series @param {string} entity @param {Standpoint} at */
function windows({ view, feature }, entity, at) {
  /** @param {string | null} after */
  const page = async (after) => {
    /** @type {{windows: ClosedWindow[], next: string | null, caveats: Caveat[]}} */
    const answer = await get(['features', view, splitKey(entity), feature, 'windows'], { receipt: at.project.receipt, after });
    const rows = answer.windows.map((window) => {
      const entries = [window.revisions[0], ...window.late_changes];
      const late = window.late_changes.length;
      const summary = late === 0 ? 'Revision 1' : [`Revision ${window.revision} `, badge('warn', counted(late, 'late change'))];
      const body = () => table(ENTRY_HEADINGS, entries.map((entry) => row(entryCells(entry, at))));
      return row([time(window.start), time(window.end), entryValue(window.revisions[window.revisions.length - 1]), disclosure(summary, body)]);
    });
    return { rows, next: answer.next, notes: caveats(answer.caveats) };
  };
  const hint = 'A window is listed once it has held a row and the watermark has passed its end and grace.';
  return paged(['Start', 'End', 'Value', 'Revisions'], page, empty('No closed windows', hint));
}

/** @param {Series} series @param {Standpoint} at */
function lateChanges({ view, feature }, at) {
  /** @param {string | null} after */
  const page = async (after) => {
    /** @type {{late_changes: (WindowEntry & {entity: string, start: string})[], next: string | null}} */
    const answer = await get(['late-changes', view, feature], { receipt: at.project.receipt, after });
    const rows = answer.late_changes.map((late) => {
      const target = address('windows', { view, feature, entity: late.entity, known_at: at.known_at });
      return row([link(target, value(late.entity)), time(late.start), ...entryCells(late, at)]);
    });
    return { rows, next: answer.next };
  };
  return paged(['Entity', 'Window from', ...ENTRY_HEADINGS], page, empty('No change has come late'));
}

const ENTRY_HEADINGS = ['Revision', 'Value', 'Stored time', 'Cause'];

/** @param {WindowEntry} entry @param {Standpoint} at */
function entryCells(entry, at) {
  return [entry.revision ?? badge('plain', 'Frozen'), entryValue(entry), time(entry.stored_time), entry.revision === 1 ? 'The window closed' : causeList(entry, at)];
}

/** @param {WindowEntry} entry */
function entryValue(entry) {
  if (entry.failure) {
    return [badge('bad', 'Failed'), ' ', entry.failure];
  }
  return entry.revision === null ? [featureValue(entry.value_if_revised), h('span', { class: 'muted' }, ' if revised')] : featureValue(entry.value);
}
