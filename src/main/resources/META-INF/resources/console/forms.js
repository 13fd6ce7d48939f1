// Forms whose values become the address. A control's id is its name, so it gets the focus back on the next page.

import { joinKey, splitKey } from './address.js';
import { h } from './dom.js';

/** @param {(values: State) => void} use @param {Child[]} controls */
export function form(use, ...controls) {
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    use(valuesOf(element));
  };
  const element = h('form', { class: 'controls', submit }, controls);
  return element;
}

/** @param {HTMLFormElement} element @returns {State} */
export function valuesOf(element) {
  return Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value)]));
}

/** @param {string} label */
export function submit(label, id = 'submit') {
  return h('button', { id, class: 'primary' }, label);
}

/** @param {string} label @param {string} name @param {string | undefined} value @param {import('./dom.js').Attributes} [more] */
export function field(label, name, value, { size = 'short', ...more } = {}) {
  const input = h('input', { id: name, name, value, autocomplete: 'off', spellcheck: 'false', ...more });
  return h('label', { class: String(size) }, label, input);
}

/**
 * @param {string} label @param {string} name @param {string | undefined} chosen
 * @param {(string | [string, string])[]} options each a value, or a value and its label
 * @param {(value: string) => void} [changed]
 */
export function choice(label, name, chosen, options, changed) {
  /** @type {HTMLSelectElement} */
  const select = h(
    'select',
    { id: name, name, change: () => changed?.(select.value) },
    options
      .map((option) => (typeof option === 'string' ? [option, option] : option))
      .map(([value, words]) => h('option', { value, selected: value === chosen }, words)),
  );
  return h('label', {}, label, select);
}

/** A field for each part of an entity. @param {string[]} columns @param {string | undefined} entity @param {boolean} required */
export function entityFields(columns, entity, required) {
  const parts = entity === undefined ? [] : splitKey(entity);
  return columns.map((column, i) => field(column, `part-${i}`, parts[i], { required: required && columns.length === 1 }));
}

/** The entity that those fields hold, or '' if they are empty. @param {State} values */
export function entityOf(values) {
  const parts = Object.entries(values).filter(([name]) => name.startsWith('part-')).map(([, part]) => part ?? '');
  return parts.every((part) => part === '') ? '' : joinKey(parts);
}
