// An entity's features over time. This is the page that an auditor is shown.

import { address, go } from './address.js';
import { get } from './api.js';
import { standpoint } from './changes.js';
import { fill, h } from './dom.js';
import { choice, entityFields, entityOf, field, form, submit } from './forms.js';
import { empty, link, load, notice, problem, time } from './parts.js';
import { comparison } from './receipt.js';
import { Timeline } from './timeline.js';
import { sendable, sent } from './values.js';

/** @param {State} given @param {AbortSignal} signal */
export async function entityPage(given, signal) {
  const at = await standpoint(given);
  const { views } = at.project;
  if (views.length === 0) {
    return empty('This project has no views', 'Add one under features/, and restart the service.');
  }
  const view = views.find((each) => each.view.toLowerCase() === given.view?.toLowerCase());
  const state = { ...given, view: view?.view ?? given.view };
  const controls = controlsOf(views, view ?? views[0], state);
  const pinned =
    given.known_at &&
    notice('info', 'This shows what was stored by ', time(given.known_at), '. ', link(address('entity', { ...given, known_at: null }), 'Show what is known now'));
  if (!view || !given.entity) {
    const hint = 'Its features are plotted over time. With a receipt, you also see what a model saw.';
    return [controls, pinned, given.view && !view ? empty(`There is no view '${given.view}'`) : empty('Enter an entity', hint)];
  }
  /** @type {Held | null} */
  let held;
  try {
    held = given.receipt ? await get(['receipts', given.receipt]) : null;
  } catch (failure) {
    return [controls, problem(failure, () => go('entity', given))];
  }
  const compared = h('div', { class: 'stack' });
  /** @param {string | undefined} asOf */
  const compare = (asOf) => {
    const receipt = held;
    fill(compared, receipt && load(() => comparison(state, receipt, receipt.as_of ?? asOf, at.project)));
  };
  /** @param {string | undefined} asOf */
  const moved = (asOf) => {
    /** @type {HTMLInputElement} */ (controls.elements.namedItem('as_of')).value = asOf ?? '';
    if (held?.as_of === null) {
      compare(asOf);
    }
  };
  compare(given.as_of);
  const timeline = new Timeline(view, state, at, { unseenAfter: held?.batch ?? Infinity, moved, signal });
  timeline.read(given.as_of ?? held?.as_of ?? undefined);
  return [controls, pinned, compared, timeline.element];
}

/** @param {View[]} views @param {View} first @param {State} state */
function controlsOf(views, first, state) {
  let view = first;
  const parts = h('div', { class: 'contents' }, entityFields(view.entity, state.entity, true));
  const request = h('div', { class: 'contents' }, requestFields(view, state));
  /** @param {string} name */
  const changeView = (name) => {
    const next = views.find((each) => each.view === name) ?? view;
    if (next.entity.join() !== view.entity.join()) {
      fill(parts, entityFields(next.entity, undefined, true));
    }
    view = next;
    fill(request, requestFields(view, state));
  };
  /** @param {State} values */
  const show = (values) => {
    const receipt = values.receipt?.trim();
    go('entity', {
      view: view.view,
      entity: entityOf(values),
      as_of: values.as_of?.trim(),
      known_at: state.known_at,
      receipt,
      ...sent(view, values),
    });
  };
  return form(
    show,
    choice('View', 'view', view.view, views.map((each) => each.view), changeView),
    parts,
    field('As of', 'as_of', state.as_of, { size: 'instant', placeholder: 'latest, watermark or an instant' }),
    field('Receipt', 'receipt', state.receipt, { size: 'long', placeholder: 'Paste one to see what a model saw' }),
    request,
    submit('Show'),
  );
}

/** @param {View} view @param {State} state */
function requestFields(view, state) {
  return sendable(view, state).map((name) => field(name, name, state[name]));
}
