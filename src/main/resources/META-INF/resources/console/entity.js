// An entity's features over time. This is the page that an auditor is shown.

import { EXCLUDE, isSent, REQUEST } from './context.js';
import { fill, h } from './dom.js';
import { choice, entityFields, entityOf, field, form, submit, valuesOf } from './forms.js';
import { load, problem } from './loading.js';
import { empty } from './parts.js';
import { comparison } from './receipt.js';
import { Timeline } from './timeline.js';

/** @typedef {import('./context.js').Context} Context */

/** @param {State} state @param {Context} context @param {AbortSignal} signal */
export function entityPage({ view: name, entity }, context, signal) {
  const { project, held, refusal } = context;
  if (project.views.length === 0) {
    return empty('This project has no views', 'Add one under features/, and restart the service.');
  }
  const view = project.views.find((each) => each.view.toLowerCase() === name?.toLowerCase());
  const controls = controlsOf(view ?? project.views[0], entity, context);
  if (!view || !entity) {
    const hint = 'Its features are plotted over time. With a receipt, you also see what a model saw.';
    return [controls, name && !view ? empty(`There is no view '${name}'`) : empty('Enter an entity', hint)];
  }
  if (refusal) {
    return [controls, problem(refusal, () => context.go('entity', { view: name, entity }))];
  }
  const compared = h('div', { class: 'stack' });
  const compare = () => fill(compared, held && load(() => comparison(view, entity, context, held)));
  const moved = () => {
    /** @type {HTMLInputElement} */ (controls.elements.namedItem('as_of')).value = context.values.as_of ?? '';
    if (held?.as_of === null) {
      compare();
    }
  };
  compare();
  const timeline = new Timeline(view, entity, context, { moved, signal });
  timeline.read(context.values.as_of ?? held?.as_of ?? undefined);
  return [controls, compared, timeline.element];
}

/** @param {View} first @param {string | undefined} entity @param {Context} context */
function controlsOf(first, entity, context) {
  const { views } = context.project;
  let view = first;
  const parts = h('div', { class: 'contents' }, entityFields(view.entity, entity, true));
  const sent = h('div', { class: 'contents' }, sentFields(view, context.values));
  /** @param {string} name */
  const changeView = (name) => {
    const next = views.find((each) => each.view === name) ?? view;
    if (next.entity.join() !== view.entity.join()) {
      fill(parts, entityFields(next.entity, undefined, true));
    }
    view = next;
    fill(sent, sentFields(view, { ...context.values, ...valuesOf(controls) }));
  };
  /** @param {State} values */
  const show = (values) =>
    context
      .sending(Object.fromEntries(Object.entries(values).filter(([name]) => isSent(name))))
      .with({ as_of: values.as_of?.trim(), effective_at: values.effective_at?.trim(), receipt: values.receipt?.trim() })
      .go('entity', { view: view.view, entity: entityOf(values) });
  const controls = form(
    show,
    choice('View', 'view', view.view, views.map((each) => each.view), changeView),
    parts,
    field('As of', 'as_of', context.values.as_of, { size: 'instant', placeholder: 'latest, watermark or an instant' }),
    field('Effective at', 'effective_at', context.values.effective_at, { size: 'instant', placeholder: 'a business date, as an instant' }),
    field('Receipt', 'receipt', context.values.receipt, { size: 'long', placeholder: 'Paste one to see what a model saw' }),
    sent,
    submit('Show'),
  );
  return controls;
}

/** What a model may have sent along, which no receipt holds. @param {View} view @param {State} values */
function sentFields(view, values) {
  const excluded = Object.keys(values).filter((name) => name.startsWith(EXCLUDE) && values[name]);
  const names = new Set([...view.request.map((name) => REQUEST + name), ...view.counted_tables.map((name) => EXCLUDE + name), ...excluded]);
  return [...names].map((name) => field(name, name, values[name]));
}
